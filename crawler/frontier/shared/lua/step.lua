-- Frontier.step: the parts of the request are applied in the order of the contract.

local SEEDS_PER_STEP = 1000
local worker, start_urls = request.worker, KEYS[2]
local leases = leases_of(worker)

local function renew_leases()
  call('ZADD', key('deadlines'), now + request.lease_time, worker)
  for _, lapsed in ipairs(call('ZRANGEBYSCORE', key('deadlines'), '-inf', now)) do
    dismiss(lapsed, true)
  end
  if request.holding then
    local kept = {}
    for _, token in ipairs(request.holding) do
      kept[token] = true
    end
    return_leases(worker, false, kept)
    return_seeds(worker)
  else
    totals.leased = totals.leased - call('LLEN', seeds_of(worker))
    call('DEL', seeds_of(worker))
  end
end

local function put(hash, field, value)
  if value then
    call('HSET', hash, field, value)
  else
    call('HDEL', hash, field)
  end
end

local function put_in_table(name, field, value)
  put(key('table:') .. name, field, value)
  if COPIED_TABLES[name] then
    put(key('copy:') .. name, field, value)
  end
end

local function keep_record(url, record)
  call('HSET', key('records'), url, record)
end

local function mark_known(id, url, record)
  if not seen.claim(id, '') and record ~= '' then
    keep_record(url, record)
  end
end

-- 'pending' holds the hashes of the URLs that are queued, leased or parked.
local function queue_unless_pending(id, host, url, priority, note)
  if call('SADD', key('pending'), id) == 1 then
    enqueue(host, last_place(priority), url, note, 0)
  end
end

local function add(id, ...)
  if not seen.claim(id, '') then
    queue_unless_pending(id, ...)
  end
end

local function revisit(id, ...)
  seen.claim(id, '')
  queue_unless_pending(id, ...)
end

local function release(token, host_name, wait, connections, delay, pace)
  local host = load_host(host_name)
  hold_off(host, wait)
  local lease = read_packed(leases, token)
  if lease and lease.is_connected then
    free_connection(lease)
    call('HSET', leases, token, pack(lease))
    host.connections = connections or host.connections
    host.delay = delay or host.delay
    host.pace = pace or host.pace
  end
end

-- True if that finished the URL.
local function settle(token, id, fate, priority, note, record)
  local lease = read_packed(leases, token)
  if not lease then
    return false
  end
  end_lease(worker, token, lease)
  if record then
    put(key('records'), lease.url, record ~= '' and record)
  end
  if fate == 'finished' then
    call('SREM', key('pending'), id)
    return true
  end
  priority, note = priority or priority_at(lease.place), note or lease.note
  if fate == 'requeued' then
    enqueue(lease.host, last_place(priority), lease.url, note, lease.deaths)
  else
    call('RPUSH', key('parked'), pack({ lease.host, priority, lease.url, note, lease.deaths }))
  end
  return false
end

local function claim(fingerprint, owner)
  return claims.claim(fingerprint, owner) or owner
end

local counters, changed_counters = {}, {}

local function count(name, amount, reset)
  counters[name] = counters[name] or tonumber(call('HGET', key('counts'), name)) or 0
  counters[name] = amount + (reset and 0 or counters[name])
  changed_counters[name] = changed_counters[name] or amount ~= 0 or reset or nil
  return counters[name]
end

local function save_counters()
  for name in pairs(changed_counters) do
    put(key('counts'), name, counters[name] ~= 0 and counters[name])
  end
end

local function get_from_table(name, field)
  return call('HGET', key('table:') .. name, field)
end

local function look_up(id)
  return seen.get(id) ~= nil
end

local function lease_from(host)
  local lease = { host = host.name, is_connected = true }
  lease.place, lease.url, lease.note, lease.deaths = dequeue(host)
  host.used = host.used + 1
  totals.leased = totals.leased + 1
  -- Drawn from the clock, so that a Redis which lost its last writes repeats no token.
  totals.token = math.max(totals.token + 1, now)
  call('HSET', leases, string.format('%d', totals.token), pack(lease))
  local record = call('HGET', key('records'), lease.url) or ''
  local priority = priority_at(lease.place)
  return { totals.token, lease.url, priority, lease.note, lease.deaths, host.pace, record }
end

-- One lease from each ready host in turn, and round again while some have connections to spare.
local function take(most)
  local taken, turns = {}, {}
  if most <= 0 or now < totals.quiet_until then
    return taken
  end
  for i, name in ipairs(call('ZRANGEBYSCORE', key('ready'), '-inf', now, 'LIMIT', 0, most)) do
    turns[i] = load_host(name)
    hold_off(turns[i], 0)
  end
  while #taken < most and turns[#taken + 1] do
    local host = turns[#taken + 1]
    taken[#taken + 1] = lease_from(host)
    if can_give(host) then
      turns[#turns + 1] = host
    end
  end
  return taken
end

local POP_BY_TYPE = { list = 'LPOP', set = 'SPOP', zset = 'ZPOPMAX' }

local function take_seeds()
  local seeds, pop = {}, POP_BY_TYPE[call('TYPE', start_urls).ok]
  while request.take > 0 and #seeds < SEEDS_PER_STEP do
    local seed = call('LPOP', key('returned-seeds')) or (pop and call(pop, start_urls))
    if type(seed) == 'table' then
      seed = seed[1]
    end
    if not seed then
      break
    end
    seeds[#seeds + 1] = seed
    call('RPUSH', seeds_of(worker), seed)
  end
  totals.leased = totals.leased + #seeds
  return seeds
end

local function wait_for_next_host()
  local first = call('ZRANGE', key('ready'), 0, 0, 'WITHSCORES')[2]
  return first ~= nil and math.max(tonumber(first), totals.quiet_until, now) - now
end

local function each(rows, apply)
  local answers = {}
  for i, row in ipairs(rows) do
    answers[i] = apply(unpack(row))
  end
  return answers
end

check_keys()
check_leases(worker)

-- The crawl that the worker knew has been lost.
if request.begun_at and request.begun_at ~= totals.begun_at then
  return pack(false)
end

-- A step that timed out can still arrive, after the one that was sent in its place.
local before = read_packed(key('workers'), worker) or { serial = 0, finished = 0 }
if request.serial <= before.serial then
  return redis.error_reply('TRYAGAIN this worker has taken a later step')
end

-- Redis checks its memory limit at a script's first write only: make that one that can be refused.
call('HSET', key('meta'), 'format', request.format)
renew_leases()
each(request.puts, put_in_table)
each(request.known, mark_known)
each(request.records, keep_record)
each(request.adds, add)
each(request.releases, release)
local finished = before.finished
for _, is_finished in ipairs(each(request.settlements, settle)) do
  finished = finished + (is_finished and 1 or 0)
end
each(request.revisits, revisit)
each(request.disclaims, claims.remove)
local owners, counts = each(request.claims, claim), each(request.counts, count)
local values, found = each(request.gets, get_from_table), each(request.lookups, look_up)
save_hosts()
local taken, seeds = take(request.take), take_seeds()
save_hosts()
save_counters()
local after = { serial = request.serial, finished = finished, at = now, held = count_held(worker) }
call('HSET', key('workers'), worker, pack(after))
save_totals()

local queued, next_in = totals.queued + call('LLEN', key('returned-seeds')), wait_for_next_host()
local reply = { taken, owners, counts, values, found, seeds, queued, totals.leased, next_in }
return pack({ totals.begun_at, now, reply })
