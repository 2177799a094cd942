-- Run after a script has found that Redis lost one of the crawl's keys. No key can tell which URLs
-- another has lost, so all URLs are forgotten, and a worker rebuilds them from the corpus. The
-- crawl's tables, the hosts' paces and pushed seeds are kept.

local LISTED_KEYS = {
  'seen', 'claims', 'pending', 'parked', 'ready', 'busiest', 'workers', 'deadlines', 'records',
  'counts',
}

local function for_each_key(pattern, apply)
  local cursor = '0'
  repeat
    local page = call('SCAN', cursor, 'MATCH', key(pattern), 'COUNT', 1000)
    cursor = page[1]
    for _, name in ipairs(page[2]) do
      apply(name)
    end
  until cursor == '0'
end

local function delete(name)
  call('UNLINK', name)
end

local function return_pushed_seeds(list)
  while call('RPOPLPUSH', list, key('returned-seeds')) do
  end
end

-- A request may have gone out just now, so each host first rests for its delay.
local function reset_hosts()
  for _, name in ipairs(call('HKEYS', key('hosts'))) do
    local host = read_host(name)
    host.clock, host.used, host.queued = now + host.delay, 0, 0
    save_host(host)
  end
end

if call('HDEL', key('meta'), 'damaged') == 0 then
  return pack(false) -- another worker has repaired it
end
local had_workers = call('EXISTS', key('deadlines'), key('workers')) > 0
for _, name in ipairs(LISTED_KEYS) do
  delete(key(name))
end
for_each_key('queue:*', delete)
for_each_key('leases:*', delete)
for_each_key('seeds:*', return_pushed_seeds)
reset_hosts()
restore_copies()
call('HSET', key('table:crawl'), request.rebuild_entry, '')
call('HSET', key('copy:crawl'), request.rebuild_entry, '')
totals.begun_at = math.max(now, totals.begun_at + 1)
totals.quiet_until = had_workers and now + request.quiet_time or 0
totals.queued, totals.leased, totals.seen, totals.claims = 0, 0, 0, 0
totals.claims_vacancies = nil
save_totals()
return pack(true)
