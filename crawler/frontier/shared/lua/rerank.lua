-- Frontier.rerank, for one batch. An entry keeps its age, and one that has left stays out.

for _, row in ipairs(request.entries) do
  local host, entry, priority = unpack(row)
  local queue = key('queue:') .. host
  local place = call('ZSCORE', queue, entry)
  if place then
    call('ZADD', queue, priority * PLACES_PER_PRIORITY + place % PLACES_PER_PRIORITY, entry)
  end
end
return pack(true)
