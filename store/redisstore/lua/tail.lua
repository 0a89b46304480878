
-- Returns the data's format, then whatever the user may not do.
function ops.open()
  if not redis.acl_check_cmd then return redis.error_reply('ERR this server is older than Redis 7.0; upgrade it') end
  local channel, reply = arg(), {0}
  for _ = 1, number() do
    local command, words = arg(), {}
    local subject = (command == 'publish' or command == 'subscribe') and channel or meta
    for i = 1, number() do words[i] = subject end
    if not redis.acl_check_cmd(command, unpack(words)) then reply[#reply + 1] = command end
  end
  if #reply == 1 then
    if counter('format') == 0 then call('HSET', meta, 'format', format) end
    reply[1] = counter('format')
  end
  return reply
end

function ops.look() return {} end

-- Fails as a commit would, yet changes nothing.
function ops.probe()
  call('ZADD', commits, 'XX', 0, '')
  local online, needed = replicas()
  return {online < needed and 'alone' or 'ok', online}
end

-- Clears up after processes that died, and notes how many replicas there are, or at first should be.
function ops.pulse()
  if loss then return {} end
  tidy_snapshots()
  if in_use() then drop_staged() end
  local online, expected = replicas(), number()
  remember_replicas(call('HGET', meta, 'replicas') and online or math.max(online, expected))
  return {}
end

local reply = ops[ARGV[1]]()
if reply.err then return reply end
for i, value in ipairs({now, loss or '', current_mark()}) do table.insert(reply, i, value) end
return reply
