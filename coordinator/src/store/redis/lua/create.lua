if created then return 1 end
call('HSET', meta, 'created', now, 'seen', now, 'terms', argument(), 'campaign', argument())
call('SADD', known_results, argument())
call('RPUSH', results, argument())
for _, queue in ipairs(queues) do
  call('XGROUP', 'CREATE', queue, GROUP, '0', 'MKSTREAM')
end
for_each(offer)
return 1
