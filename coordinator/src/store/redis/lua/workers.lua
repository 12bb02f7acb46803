-- With a name and a status, stores a worker's report. Without, lists the workers and forgets the silent ones.
local workers, kept, name, status = KEYS[1], tonumber(ARGV[1]), ARGV[2], ARGV[3]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if name then
  redis.call('HSET', workers, name, cmsgpack.pack(status, now))
  redis.call('PEXPIRE', workers, kept)
  return {}
end
local all, listed = redis.call('HGETALL', workers), {}
for index = 1, #all, 2 do
  local stored, reported = cmsgpack.unpack(all[index + 1])
  if now - reported < kept then
    listed[#listed + 1] = { stored, math.max(0, now - reported) }
  else
    redis.call('HDEL', workers, all[index])
  end
end
return listed
