-- What each worker has taken, and how it comes back when the worker doesn't.

local function leases_of(worker)
  return key('leases:') .. worker
end

-- Seeds taken from the start-URL key are on loan until the worker's next step has queued them.
local function seeds_of(worker)
  return key('seeds:') .. worker
end

local function count_held(worker)
  return call('HLEN', leases_of(worker)) + call('LLEN', seeds_of(worker))
end

local function check_leases(worker)
  local state = read_packed(key('workers'), worker)
  expect(not (state and state.held) or state.held == count_held(worker))
end

local function free_connection(lease)
  local host = load_host(lease.host)
  if lease.is_connected then
    lease.is_connected = false
    host.used = host.used - 1
  end
  return host
end

local function end_lease(worker, token, lease)
  free_connection(lease)
  call('HDEL', leases_of(worker), token)
  totals.leased = totals.leased - 1
end

local function return_leases(worker, is_to_blame, kept_tokens)
  local fields = call('HGETALL', leases_of(worker))
  for i = 1, #fields, 2 do
    local token, lease = fields[i], unpack_one(fields[i + 1])
    if not kept_tokens[token] then
      if lease.is_connected then
        -- The request may have gone out at any time up to now.
        local host = load_host(lease.host)
        hold_off(host, host.delay)
        lease.deaths = lease.deaths + (is_to_blame and 1 or 0)
      end
      end_lease(worker, token, lease)
      enqueue(lease.host, lease.place, lease.url, lease.note, lease.deaths)
    end
  end
end

local function return_seeds(worker)
  while call('RPOPLPUSH', seeds_of(worker), key('returned-seeds')) do
    totals.leased = totals.leased - 1
  end
end

local function dismiss(worker, is_to_blame)
  check_leases(worker)
  return_leases(worker, is_to_blame, {})
  return_seeds(worker)
  call('ZREM', key('deadlines'), worker)
  call('HDEL', key('workers'), worker)
end
