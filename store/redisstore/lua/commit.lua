
-- Returns the reason to refuse a commit, or nothing.
local function refusal(before)
  local conflict
  for i = 1, number() do
    local key, revision = arg(), number()
    if not conflict then
      local record = call('HGET', records, key)
      if (record and tonumber(string.sub(record, 1, 16)) or 0) ~= revision then conflict = i end
    end
  end
  if before >= 0 and now >= before then return {'late'} end
  if conflict then return {'conflict', conflict} end
end

local function remember(id, expires)
  call('ZADD', commits, expires, id)
  local expired = call('ZCOUNT', commits, '-inf', '(' .. digits(now))
  if expired > 0 then call('ZREMRANGEBYRANK', commits, 0, math.min(expired, 100) - 1) end
end

-- Keeps a record's value for each snapshot that was begun after it was written.
local function save(key, open)
  local record = call('HGET', records, key)
  for _, snapshot in ipairs(record and open or {}) do
    if tonumber(string.sub(record, 1, 16)) <= tonumber(string.sub(snapshot, 1, 16)) then
      call('HSET', saved, snapshot .. key, record)
      call('ZADD', saved_index, 0, snapshot .. key)
    end
  end
end

-- Returns the revision of what it wrote.
local function write(count)
  local revision, open = next_revision(), call('ZRANGE', snapshots, 0, -1)
  for _ = 1, count do
    local key, put, value = arg(), arg() == '1', arg()
    if #open > 0 then save(key, open) end
    if put then
      if call('HSET', records, key, revision .. value) == 1 then call('ZADD', index, 0, key) end
    elseif call('HDEL', records, key) == 1 then
      call('ZREM', index, key)
    end
  end
  return tonumber(revision)
end

local function append(count)
  local last = call('HMGET', meta, 'last-seq', 'last-time')
  local seq, time = tonumber(last[1]) or 0, digits(now) .. '000'
  if last[2] and last[2] > time then time = last[2] end
  for _ = 1, count do
    seq = seq + 1
    call('XADD', log, string.format('%d-0', seq), 'v', time .. arg())
  end
  call('HSET', meta, 'last-seq', digits(seq), 'last-time', time)
end

function ops.check() return refusal(number()) or {'ok', 0} end

function ops.commit()
  local id, expires, resent, frees, decisive = arg(), arg(), arg() == '1', arg() == '1', arg() == '1'
  local strict, online, needed = arg() == '1', 0, 0
  if loss then return {'lost'} end
  if decisive then online, needed = replicas() end
  local confirmations = strict and math.max(online, needed) or online

  local seen = call('ZMSCORE', commits, id, id .. '!')
  if seen[1] then
    -- WAIT covers this connection's writes, so make one that follows the first send.
    if decisive then call('HINCRBY', meta, 'resends', 1) end
    return {'ok', confirmations}
  end
  -- Its id may have been forgotten by now, so it must not be applied.
  if now > tonumber(expires) then return {'stale'} end

  local refused = refusal(number())
  if not refused and online < confirmations then refused = {'alone', online} end
  if seen[2] then return refused or {'conflict', 1} end
  if refused then
    -- An earlier send may still be on its way, and must be refused as well.
    if resent then remember(id .. '!', expires) end
    return refused
  end

  if frees then proceed_when_full() end
  remember(id, expires)
  raise_format()
  if online > 0 then remember_replicas(online) end
  local writes = number()
  local revision = writes > 0 and write(writes) or 0
  local entries = number()
  if entries > 0 then append(entries) end
  take_step(revision > 0 and revision or tonumber(next_revision()))
  local trim = number()
  if trim > 0 then
    call('HSET', meta, 'trimmed', digits(math.max(counter('trimmed'), math.min(trim, counter('last-seq')))))
    remove_trimmed()
  end
  local channel = arg()
  for _ = 1, number() do redis.pcall('PUBLISH', channel, arg()) end
  return {'ok', confirmations, revision}
end
