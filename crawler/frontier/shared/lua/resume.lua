-- Run on connecting. Checks that no key is lost, and returns the time.
-- If Redis has restarted under a running crawl:
--   * its workers get a whole lease to come back, since the outage was not their doing;
--   * nothing is handed out for a moment, since Redis may have forgotten the last requests.

check_keys()
for _, name in ipairs(call('ZRANGE', key('busiest'), 0, -1)) do
  check_queue(read_host(name))
end
for _, worker in ipairs(call('HKEYS', key('workers'))) do
  check_leases(worker)
end
if not totals.keys then -- format 1 kept no count and no copies
  expect(totals.queued == 0 or call('EXISTS', key('pending'), key('busiest')) == 2)
  expect(totals.queued == 0 or totals.leased > 0 or call('EXISTS', key('ready')) == 1)
  expect(totals.seen == 0 or call('EXISTS', key('seen')) == 1)
  restore_copies()
  save_totals()
end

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
return pack(now)
