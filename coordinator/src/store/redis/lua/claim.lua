-- Sets a key for a term, unless it holds another name.
local key, name, term = KEYS[1], ARGV[1], ARGV[2]
if (redis.call('GET', key) or name) ~= name then return 0 end
redis.call('SET', key, name, 'PX', term)
return 1
