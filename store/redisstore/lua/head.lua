-- The files in this folder are joined into one script. ARGV[1] names an
-- operation, and the reply is the server's time and history.lua's findings, then its results.
-- Redis does not roll a script back, so each operation refuses before it writes.

local meta = KEYS[1]        -- hash of counters
local records = KEYS[2]     -- hash: key -> 16 digits of revision, then the value
local index = KEYS[3]       -- sorted set of the keys, for scans
local log = KEYS[4]         -- stream: position-0 -> 19 digits of time, then the value
local commits = KEYS[5]     -- sorted set of recent commit ids, by expiry
local snapshots = KEYS[6]   -- sorted set of open snapshots (revision, then id), by expiry
local saved = KEYS[7]       -- like records: snapshot and key -> what the snapshot must see
local saved_index = KEYS[8]
local staged, staged_index, staged_log = KEYS[9], KEYS[10], KEYS[11] -- an unfinished restore

local call = redis.call
local clock = call('TIME')
local now = clock[1] * 1000000 + clock[2] -- microseconds
local ops = {}

local position = 1
local function arg()
  position = position + 1
  return ARGV[position]
end

local function number() return tonumber(arg()) end
local function digits(n) return string.format('%016d', n) end
local function counter(name) return tonumber(call('HGET', meta, name)) or 0 end

-- format is this release's, and is defined ahead of this file.
local function raise_format()
  if counter('format') < format then call('HSET', meta, 'format', format) end
end

-- Revisions follow the clock, so that none is used again even if Redis loses its last writes.
local function next_revision()
  local revision = digits(math.max(counter('revision') + 1, now))
  call('HSET', meta, 'revision', revision)
  return revision
end

-- A full Redis refuses only a script's first write, and only one that can add
-- data. This write cannot, and changes nothing, so what follows it is let through.
local function proceed_when_full() call('HDEL', meta, '') end

-- Trimmed entries are hidden at once, and removed when no snapshot needs them.
local function remove_trimmed()
  if call('EXISTS', snapshots) == 0 then
    call('XTRIM', log, 'MINID', digits(counter('trimmed') + 1))
  end
end

-- Returns how many replicas are there, and how many a claim needs. With the primary, those are a
-- majority of the most servers ever seen together, so two primaries cannot both confirm one.
local function replicas()
  -- Redis Cloud and Redis Software refuse INFO in a script, so there the caller's count stands.
  local info, online = redis.pcall('INFO', 'replication'), tonumber(ARGV[#ARGV - 3])
  if type(info) == 'string' then online = select(2, string.gsub(info, 'state=online', '')) end
  return online, math.ceil(counter('replicas') / 2)
end

-- Only an operator lowers the count: a replica that has dropped may have taken over.
local function remember_replicas(online)
  if online > counter('replicas') then call('HSET', meta, 'replicas', online) end
end
