if not created then return nil end
even_when_full()
if not closed then pulse() end
local counts = {}
for index, queue in ipairs(queues) do
  local length = call('XLEN', queue)
  local delivered = length > 0 and call('XPENDING', queue, GROUP)[1] or 0
  local leased = delivered - #pending(queue, term, delivered)
  counts[2 * index - 1], counts[2 * index] = length - leased, leased
end
return {
  closed and 0 or 1,
  math.max(0, now - created),
  started and math.max(0, now - started),
  resumed and now - resumed < term and 1 or 0,
  call('LLEN', results),
  counts,
}
