-- The start of every script on one campaign. Its keys share a hash tag, so they lie in one cluster slot.
--
-- `meta` holds the documents and the times, in milliseconds by Redis's own clock. Each log is a list, with a set of
-- the digests of its entries. Each queue is a stream with one consumer group: a lease is a pending entry, its attempt
-- is the delivery count, and it lapses when it has been idle for a term. `offered` maps assignment ids to queue and
-- entry.
local meta, results, known_results, map, known_facts, offered = unpack(KEYS, 1, 6)
local queues = { unpack(KEYS, 7) }
local GROUP, CONSUMER = 'workers', 'worker'
local call = redis.call

local taken = 0
local function argument()
  taken = taken + 1
  return ARGV[taken]
end

-- Calls `each` for the items of a list in the arguments, which starts with its length.
local function for_each(each)
  for _ = 1, tonumber(argument()) do
    each()
  end
end

local term = tonumber(argument())
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local created, started, seen, resumed, closed, watched_until =
  unpack(call('HMGET', meta, 'created', 'started', 'seen', 'resumed', 'closed', 'watched_until'))

-- A full Redis refuses a script whose first write needs memory, and lets any other run to its end. What must work for
-- a campaign to end, and so to free memory, therefore starts with a write that needs none.
local function even_when_full()
  call('HDEL', meta, '')
end

local function pending(queue, idle, count)
  return count > 0 and call('XPENDING', queue, GROUP, 'IDLE', idle, '-', '+', count) or {}
end

-- With JUSTID a claim does not count as a delivery.
local function renew(queue, entry, as_of)
  call('XCLAIM', queue, GROUP, CONSUMER, 0, entry, 'TIME', as_of, 'JUSTID')
end

-- Notes that someone has looked, and makes up for an outage.
local function pulse()
  local gap = now - seen
  if gap > term / 3 then
    resumed = now
    call('HSET', meta, 'resumed', now)
    for _, queue in ipairs(queues) do
      for _, lease in ipairs(pending(queue, 0, call('XLEN', queue))) do
        if lease[3] < gap + term then
          renew(queue, lease[1], now)
        end
      end
    end
  end
  if gap > term / 24 then
    call('HSET', meta, 'seen', now)
  end
end

local function offer()
  local queue, id, document = argument(), argument(), argument()
  if call('HEXISTS', offered, id) == 0 then
    local entry = call('XADD', queues[queue + 1], '*', 'id', id, 'document', document)
    call('HSET', offered, id, queue .. ' ' .. entry)
  end
end

