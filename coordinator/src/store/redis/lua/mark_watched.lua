if not created then return nil end
call('HSET', meta, 'watched_until', now + argument())
return 1
