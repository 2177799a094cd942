-- Frontier.status. Writes nothing.

local workers, hosts = {}, {}
for i, name in ipairs(call('ZRANGEBYSCORE', key('deadlines'), now + 1, '+inf')) do
  local worker = read_packed(key('workers'), name)
  workers[i] = { name, call('HLEN', leases_of(name)), worker.finished, now - worker.at }
end
if request.hosts > 0 then
  for i, name in ipairs(call('ZREVRANGE', key('busiest'), 0, request.hosts - 1)) do
    local host = read_host(name)
    hosts[i] = { name, host.queued, host.used, math.max(host.clock - now, 0) }
  end
end
local parked = call('LLEN', key('parked'))
return pack({ totals.seen, totals.queued, totals.leased, parked, workers, hosts })
