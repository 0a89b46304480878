
-- A mark names a point in the data's history: when the data began, how many commits it
-- has had, and the revision of the last. Each caller sends the latest mark that it
-- relies on. The revisions of recent steps are kept, to tell that one from a rival.
local kept_steps = 1024
local function step_field(step) return 'step-' .. step % kept_steps end

local function take_step(revision)
  local step = counter('step') + 1
  if step == 1 then call('HSET', meta, 'began', digits(revision)) end
  call('HSET', meta, 'step', digits(step), step_field(step), digits(revision))
end

local function current_mark()
  local found = call('HMGET', meta, 'began', 'step')
  local step = tonumber(found[2]) or 0
  return tonumber(found[1]) or 0, step, counter(step_field(step))
end

-- Returns what has become of the data that the caller knew, or nothing if it is all there.
local function find_loss()
  local began, step, revision = tonumber(ARGV[#ARGV - 2]), tonumber(ARGV[#ARGV - 1]), tonumber(ARGV[#ARGV])
  local found = call('HMGET', meta, 'lost', 'began', 'step', step_field(step), 'imported')
  if found[1] or began == 0 then return found[1] end
  local loss, ahead = 'emptied', (tonumber(found[3]) or 0) - step
  if tonumber(found[2]) == began then
    if step == 0 or ahead >= kept_steps or ahead >= 0 and tonumber(found[4]) == revision then return end
    loss = 'older'
  elseif (tonumber(found[5]) or 0) > math.max(began, revision) then
    return 'imported'
  elseif (tonumber(found[2]) or math.huge) < began then
    loss = 'older'
  end
  -- For the processes that cannot know. The first write lets the second through when Redis is full.
  redis.pcall('HDEL', meta, '')
  redis.pcall('HSET', meta, 'lost', loss)
  return loss
end

local loss = find_loss()
