-- Every script starts with this file. KEYS[1] is the prefix of the crawl's keys, and ARGV[1] is the
-- request in MessagePack, where false stands for "none". Times are microseconds on the crawl's clock.

local call, pack, unpack_one = redis.call, cmsgpack.pack, cmsgpack.unpack
local prefix, request = KEYS[1], unpack_one(ARGV[1])

local clock = call('TIME')
local system_time = clock[1] * 1000000 + clock[2]

local function key(name)
  return prefix .. name
end

local function read_packed(hash, field)
  local packed = call('HGET', hash, field)
  return packed and unpack_one(packed)
end

-- The crawl's counters.
local totals = read_packed(key('meta'), 'totals') or {
  begun_at = system_time, quiet_until = 0, keys = 0,
  queued = 0, leased = 0, seen = 0, claims = 0, arrivals = 0, token = 0,
}

-- The crawl's clock is Redis's, less its steps. A step back shows against the last script's time,
-- and a step forward against the time that the worker expects.
local CLOCK_TOLERANCE = 1000000
local now = system_time + (totals.clock_offset or 0)
if request.expected_time and now > request.expected_time + CLOCK_TOLERANCE then
  now = request.expected_time
end
now = math.max(now, totals.clock or 0)

-- The tables that define the crawl are kept twice, since the corpus can't give them back.
local COPIED_TABLES = { crawl = true, seeds = true, sources = true }

-- The keys with fixed names whose loss would lose URLs. The others hold caches and statistics.
local ESSENTIAL_KEYS = {
  'seen', 'pending', 'parked', 'hosts', 'ready', 'busiest', 'workers', 'deadlines', 'records',
  'returned-seeds', 'table:crawl', 'table:seeds', 'copy:crawl', 'copy:seeds',
  'table:sources', 'copy:sources',
}

local function count_keys()
  local names = {}
  for i, name in ipairs(ESSENTIAL_KEYS) do
    names[i] = key(name)
  end
  return call('EXISTS', unpack(names))
end

-- Ends this script, and every later one, until repair.lua has run.
local function expect(is_intact)
  if not is_intact then
    call('HSET', key('meta'), 'damaged', 1)
    error('FRESHDEX_LOST_KEY')
  end
end

-- Call before the first write.
local function check_keys()
  expect(call('HEXISTS', key('meta'), 'damaged') == 0)
  expect(not totals.keys or totals.keys == count_keys())
end

local function copy_if_missing(source, target)
  if call('EXISTS', target) == 0 then
    local fields = call('HGETALL', source)
    for i = 1, #fields, 2 do
      call('HSET', target, fields[i], fields[i + 1])
    end
  end
end

local function restore_copies()
  for name in pairs(COPIED_TABLES) do
    copy_if_missing(key('table:') .. name, key('copy:') .. name)
    copy_if_missing(key('copy:') .. name, key('table:') .. name)
  end
end

-- Call after the last write.
local function save_totals()
  totals.clock, totals.clock_offset, totals.keys = now, now - system_time, count_keys()
  call('HSET', key('meta'), 'format', request.format, 'totals', pack(totals))
end
