-- A map from 8-byte hashes to values of one width, at little more than their own size.
--
-- Entries lie end to end in buckets of about 512 bytes, which are the fields of one Redis hash.
-- The map grows by linear hashing: each so many entries, the next bucket in turn is split in two.
-- So no call ever moves more than one bucket, and the count alone gives the layout.
-- There are at least 256 buckets, so a bucket's number holds a hash's first byte, and an entry
-- only the other seven. The count never falls: a removed entry leaves a vacancy for the next.

local TAIL_BYTES, FIRST_BUCKETS, BUCKET_BYTES = 7, 256, 512

local function packed_map(name, value_bytes)
  local hash, width = key(name), TAIL_BYTES + value_bytes
  local vacancies = name .. '_vacancies'
  local per_bucket = math.floor(BUCKET_BYTES / width)

  -- The number of buckets, and the least power of two that is no smaller.
  local function layout()
    local buckets = FIRST_BUCKETS + math.floor(totals[name] / per_bucket)
    local _, exponent = math.frexp(buckets - 1)
    return buckets, 2 ^ exponent
  end

  local function bucket_of(first_byte, tail, buckets, span)
    local number = (first_byte + 256 * struct.unpack('<I4', tail)) % span
    return number < buckets and number or number - span / 2
  end

  local function split_next()
    local buckets, span = layout()
    local new = buckets - 1
    local old = new - span / 2
    local entries, parts = call('HGET', hash, old) or '', { [old] = {}, [new] = {} }
    for at = 1, #entries, width do
      local entry = entries:sub(at, at + width - 1)
      table.insert(parts[bucket_of(old % 256, entry, buckets, span)], entry)
    end
    call('HSET', hash, old, table.concat(parts[old]), new, table.concat(parts[new]))
  end

  local map = {}

  -- The value or nil, then the bucket's number and bytes, and where the entry starts in them.
  function map.get(id)
    local tail = id:sub(2)
    local number = bucket_of(id:byte(1), tail, layout())
    local entries = call('HGET', hash, number) or ''
    local at = entries:find(tail, 1, true)
    while at and (at - 1) % width ~= 0 do
      at = entries:find(tail, at + 1, true)
    end
    return at and entries:sub(at + TAIL_BYTES, at + width - 1), number, entries, at
  end

  -- Stores the value and returns nil, unless the map has one already: then it returns that.
  function map.claim(id, value)
    local present, number, entries = map.get(id)
    if present then
      return present
    end
    call('HSET', hash, number, entries .. id:sub(2) .. value)
    if (totals[vacancies] or 0) > 0 then
      totals[vacancies] = totals[vacancies] - 1
      return
    end
    totals[name] = totals[name] + 1
    if totals[name] % per_bucket == 0 then
      split_next()
    end
  end

  -- Removes the entry, if it has this value.
  function map.remove(id, value)
    local present, number, entries, at = map.get(id)
    if present == value then
      call('HSET', hash, number, entries:sub(1, at - 1) .. entries:sub(at + width))
      totals[vacancies] = (totals[vacancies] or 0) + 1
    end
  end

  return map
end

local seen, claims = packed_map('seen', 0), packed_map('claims', 8)
