if not created then return nil end
local last, if_results = argument(), argument()
if not closed and (not if_results or tonumber(if_results) == call('LLEN', results)) then
  call('UNLINK', known_results, map, known_facts, offered, unpack(queues))
  call('HSET', meta, 'closed', now, 'campaign', '')
  call('RPUSH', results, last)
end
return 1
