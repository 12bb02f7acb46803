if not created then return nil end
if not closed then for_each(offer) end
return 1
