
local function tidy_snapshots()
  call('ZREMRANGEBYSCORE', snapshots, '-inf', digits(now))
  if call('EXISTS', snapshots) == 0 then call('UNLINK', saved, saved_index) end
  remove_trimmed()
end

function ops.snapshot_begin()
  proceed_when_full()
  local snapshot = digits(counter('revision')) .. arg()
  call('ZADD', snapshots, digits(now + number()), snapshot)
  return {snapshot, counter('trimmed'), counter('last-seq')}
end

-- Returns whether the snapshot has been kept up all along.
function ops.snapshot_renew()
  local snapshot = arg()
  proceed_when_full()
  call('ZADD', snapshots, 'XX', digits(now + number()), snapshot)
  return {call('ZSCORE', snapshots, snapshot) and 1 or 0}
end

function ops.snapshot_end()
  call('ZREM', snapshots, arg())
  tidy_snapshots()
  return {}
end

local function in_use() return call('EXISTS', records) == 1 or counter('last-seq') > 0 end

local function drop_staged()
  call('UNLINK', staged, staged_index, staged_log)
  call('HDEL', meta, 'restore', 'restore-step')
end

local function stage()
  local revision = next_revision()
  for _ = 1, number() do
    local key = arg()
    call('HSET', staged, key, revision .. arg())
    call('ZADD', staged_index, 0, key)
  end
  for _ = 1, number() do call('XADD', staged_log, arg() .. '-0', 'v', arg()) end
end

local function publish_staged()
  local revision = next_revision()
  call('HSET', meta, 'last-seq', arg(), 'last-time', arg(), 'trimmed', 0, 'step', 0, 'imported', revision)
  take_step(tonumber(revision))
  raise_format()
  call('HDEL', meta, 'lost')
  call('UNLINK', records, index, log, snapshots)
  for from, to in pairs({[staged] = records, [staged_index] = index, [staged_log] = log}) do
    if call('EXISTS', from) == 1 then call('RENAME', from, to) end
  end
end

-- Steps are numbered, so that one sent twice is taken once. A first step takes
-- over from any other restore, whose process may have died.
function ops.restore()
  local id, step, kind = arg(), number(), arg()
  local mine = call('HGET', meta, 'restore') == id
  if call('HGET', meta, 'restored') == id then return {'published'} end
  if mine and step <= counter('restore-step') then return {'ok'} end
  if kind == 'abort' then
    if mine then drop_staged() end
    return {'ok'}
  end
  if in_use() and not call('HGET', meta, 'lost') then return {'in use'} end
  if kind == 'publish' and tonumber(ARGV[position + 1]) < counter('last-seq') then return {'behind'} end
  if kind == 'begin' then
    drop_staged()
  elseif not mine or step ~= counter('restore-step') + 1 then
    return {'overtaken'}
  end
  call('HSET', meta, 'restore', id, 'restore-step', step)
  if kind == 'stage' then stage() end
  if kind == 'publish' then
    publish_staged()
    drop_staged()
    call('HSET', meta, 'restored', id)
    return {'published'}
  end
  return {'ok'}
end
