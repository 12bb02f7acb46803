if not created then return nil end
if closed then return {} end
pulse()
local leases = {}

local function grant(entry, attempt)
  local fields = entry[2]
  leases[#leases + 1] = { fields[2], attempt, fields[4] }
end

for _, queue in ipairs(queues) do
  local count = tonumber(argument() or 0)
  for _, lapsed in ipairs(pending(queue, term, count)) do
    grant(call('XCLAIM', queue, GROUP, CONSUMER, 0, lapsed[1])[1], lapsed[4] + 1)
    count = count - 1
  end
  local fresh = count > 0 and call('XREADGROUP', 'GROUP', GROUP, CONSUMER, 'COUNT', count, 'STREAMS', queue, '>')
  for _, entry in ipairs(fresh and fresh[1][2] or {}) do
    grant(entry, 1)
  end
end
if #leases > 0 and not started then
  call('HSET', meta, 'started', now)
end
return leases
