if not created then return nil end
if closed then return { 1, 0, {}, {} } end
pulse()

-- Lua's stack holds a few thousand values.
local CHUNK = 500

local function append(log, known)
  local left = tonumber(argument())
  while left > 0 do
    local count, digests, entries = math.min(left, CHUNK), {}, {}
    for index = 1, count do
      digests[index], entries[index] = argument(), argument()
    end
    local fresh_digests, fresh = {}, {}
    for index, is_known in ipairs(call('SMISMEMBER', known, unpack(digests))) do
      if is_known == 0 then
        fresh_digests[#fresh + 1], fresh[#fresh + 1] = digests[index], entries[index]
      end
    end
    if #fresh > 0 then
      call('RPUSH', log, unpack(fresh))
      call('SADD', known, unpack(fresh_digests))
    end
    left = left - count
  end
end

-- Calls `current` with the queue and entry of each lease that is the latest attempt, and returns the others.
local function for_leases(current)
  local replaced = {}
  for_each(function()
    local id, attempt = argument(), tonumber(argument())
    local number, entry = (call('HGET', offered, id) or ''):match('(%d+) (.+)')
    local queue = number and queues[number + 1]
    local lease = queue and call('XPENDING', queue, GROUP, entry, entry, 1)[1]
    if lease and lease[4] == attempt then
      current(queue, entry)
    else
      replaced[#replaced + 1] = { id, attempt }
    end
  end)
  return replaced
end

append(results, known_results)
append(map, known_facts)
for_leases(function(queue, entry)
  call('XACK', queue, GROUP, entry)
  call('XDEL', queue, entry)
end)
for_leases(function(queue, entry) renew(queue, entry, 1) end)
local lost = for_leases(function(queue, entry) renew(queue, entry, now) end)
local is_watched = watched_until and now < tonumber(watched_until)
return { 0, is_watched and 1 or 0, lost, call('LRANGE', map, argument(), argument()) }
