-- Sets a key for a term, unless it holds another name.
local key, name, term = KEYS[1], ARGV[1], ARGV[2]
if (redis.call('GET', key) or name) ~= name then return 0 end
-- After a write that needs no memory, even a full Redis takes the next.
redis.call('DEL', key)
redis.call('SET', key, name, 'PX', term)
return 1
