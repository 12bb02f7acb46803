if not created then return nil end
local backlogs = { { 0, 0 }, { 0, 0 } }
if not closed then
  pulse()
  for index, queue in ipairs(queues) do
    local delivered = call('XPENDING', queue, GROUP)[1]
    local leased = delivered - #pending(queue, term, delivered)
    backlogs[index] = { call('XLEN', queue) - leased, leased }
  end
end
return {
  closed and 0 or 1,
  math.max(0, now - created),
  started and math.max(0, now - started),
  resumed and now - resumed < term and 1 or 0,
  call('LLEN', results),
  backlogs[1],
  backlogs[2],
}
