if not created then return nil end
even_when_full()
if not closed then for_each(offer) end
return 1
