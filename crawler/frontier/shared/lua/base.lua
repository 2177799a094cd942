-- Every script starts with this file. KEYS[1] is the prefix of the crawl's keys, and ARGV[1] is the
-- request in MessagePack, where false stands for "none". Times are microseconds on Redis's clock.

local call, pack, unpack_one = redis.call, cmsgpack.pack, cmsgpack.unpack
local prefix, request = KEYS[1], unpack_one(ARGV[1])

local clock = call('TIME')
local now = clock[1] * 1000000 + clock[2]

local function key(name)
  return prefix .. name
end

local function read_packed(hash, field)
  local packed = call('HGET', hash, field)
  return packed and unpack_one(packed)
end

-- The crawl's counters.
local totals = read_packed(key('meta'), 'totals') or {
  begun_at = now, quiet_until = 0,
  queued = 0, leased = 0, seen = 0, claims = 0, arrivals = 0, token = 0,
}

local function save_totals()
  call('HSET', key('meta'), 'format', request.format, 'totals', pack(totals))
end
