-- Frontier.wake, for one batch. Returns the number of tasks queued.

check_keys()
local entries = call('LRANGE', key('parked'), 0, request.most - 1)
for _, entry in ipairs(entries) do
  local host, priority, url, note, deaths = unpack(unpack_one(entry))
  enqueue(host, last_place(priority), url, note, deaths)
end
if #entries > 0 then
  call('LTRIM', key('parked'), #entries, -1)
  save_hosts()
  save_totals()
end
return pack(#entries)
