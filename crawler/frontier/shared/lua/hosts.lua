-- Each host's queue, clock and connections.
--
-- A queue is a sorted set of entries {url, note, deaths}. An entry's place is its priority, then
-- its number of arrival. Hosts are read once a script, changed in memory and written back together.

local PLACES_PER_PRIORITY = 2 ^ 42
local loaded_hosts = {}

local function read_host(name)
  local fields = read_packed(key('hosts'), name) or { 0, 0, 1, 0, '', 0 }
  local host = { name = name }
  host.clock, host.used, host.connections, host.delay, host.pace, host.queued = unpack(fields)
  return host
end

local function check_queue(host)
  expect(call('ZCARD', key('queue:') .. host.name) == host.queued)
  return host
end

local function load_host(name)
  loaded_hosts[name] = loaded_hosts[name] or check_queue(read_host(name))
  return loaded_hosts[name]
end

local function can_give(host)
  return host.queued > 0 and host.used < host.connections
end

local function hold_off(host, wait)
  host.clock = math.max(host.clock, now + wait)
end

local function save_host(host)
  local fields = { host.clock, host.used, host.connections, host.delay, host.pace, host.queued }
  call('HSET', key('hosts'), host.name, pack(fields))
  if host.queued > 0 then
    call('ZADD', key('busiest'), host.queued, host.name)
  else
    call('ZREM', key('busiest'), host.name)
  end
  if can_give(host) then
    -- A waiting host keeps its turn, and one that joins goes before those served in this script.
    local turn = tonumber(call('ZSCORE', key('ready'), host.name)) or now - 1
    call('ZADD', key('ready'), math.max(turn, host.clock), host.name)
  else
    call('ZREM', key('ready'), host.name)
  end
end

local function save_hosts()
  for _, host in pairs(loaded_hosts) do
    save_host(host)
  end
  loaded_hosts = {}
end

local function last_place(priority)
  totals.arrivals = totals.arrivals + 1
  return priority * PLACES_PER_PRIORITY + totals.arrivals
end

local function priority_at(place)
  return math.floor(place / PLACES_PER_PRIORITY)
end

local function enqueue(host_name, place, url, note, deaths)
  local host = load_host(host_name)
  local added = call('ZADD', key('queue:') .. host_name, place, pack({ url, note, deaths }))
  host.queued = host.queued + added
  totals.queued = totals.queued + added
end

-- The place, URL, note and deaths of the host's first entry.
local function dequeue(host)
  local popped = call('ZPOPMIN', key('queue:') .. host.name)
  host.queued = host.queued - 1
  totals.queued = totals.queued - 1
  return tonumber(popped[2]), unpack(unpack_one(popped[1]))
end
