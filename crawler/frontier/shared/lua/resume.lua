-- Run on connecting. If Redis has restarted under a running crawl:
--   * its workers get a whole lease to come back, since the outage was not their doing;
--   * nothing is handed out for a moment, since Redis may have forgotten the last requests.

if call('HGET', key('meta'), 'server') ~= request.server then
  local workers = call('ZRANGE', key('deadlines'), 0, -1)
  for _, worker in ipairs(workers) do
    call('ZADD', key('deadlines'), now + request.lease_time, worker)
  end
  if #workers > 0 or request.was_connected then
    totals.quiet_until = now + request.quiet_time
  end
  call('HSET', key('meta'), 'server', request.server)
  save_totals()
end
return pack(true)
