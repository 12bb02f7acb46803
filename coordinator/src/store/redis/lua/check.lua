-- Says why this server will not do, if it will not. A server that keeps INFO from its users is taken on trust.
if redis.pcall('SMISMEMBER', KEYS[1], '').err then
  return 'it refuses SMISMEMBER; Throng needs Redis 6.2 or later'
end
local memory = redis.pcall('INFO', 'memory')
if type(memory) == 'string' and memory:find('\nmaxmemory_policy:allkeys') and not memory:find('\nmaxmemory:0') then
  return 'it would drop results when it is full; set its maxmemory-policy to noeviction'
end
return false
