
-- A page ends at this many bytes, so that no read holds the server for long.
local page_bytes = 1048576

-- Returns whether there may be more, then each key and its record.
function ops.scan()
  local hash, keys = records, index
  if arg() == '1' then hash, keys = saved, saved_index end
  local from, to, limit, reverse = arg(), arg(), number(), arg() == '1'
  if reverse then
    keys = call('ZREVRANGEBYLEX', keys, to, from, 'LIMIT', 0, limit)
  else
    keys = call('ZRANGEBYLEX', keys, from, to, 'LIMIT', 0, limit)
  end
  local page, size = {#keys == limit and 1 or 0}, 0
  for _, key in ipairs(keys) do
    if size >= page_bytes then
      page[1] = 1
      break
    end
    local record = call('HGET', hash, key)
    page[#page + 1], page[#page + 2] = key, record
    size = size + #key + #record
  end
  return page
end

local function seq_of(entry) return tonumber(string.match(entry[1], '%d+')) end

-- Finds the position that parts the entries before a time from the rest.
local function first_at(time, low, high)
  while low < high do
    local middle = math.floor((low + high) / 2)
    local entry = call('XRANGE', log, digits(middle), '+', 'COUNT', 1)[1]
    if not entry or string.sub(entry[2][2], 1, 19) >= time then high = middle else low = middle + 1 end
  end
  return low
end

-- Reads positions in [from, to). Returns what is left of that range, then each position and its entry.
function ops.log()
  local from, to, since, till = number(), math.min(number(), counter('last-seq') + 1), arg(), arg()
  local limit, reverse, with_trimmed = number(), arg() == '1', arg() == '1'
  if not with_trimmed then from = math.max(from, counter('trimmed') + 1) end
  if since ~= '' then from = first_at(since, from, to) end
  if till ~= '' then to = first_at(till, from, to) end

  local page, size = {0, 0}, 0
  while from < to and limit > 0 and size < page_bytes do
    local first, last, count, entries = digits(from), digits(to - 1), math.min(limit, 32), nil
    if reverse then
      entries = call('XREVRANGE', log, last, first, 'COUNT', count)
    else
      entries = call('XRANGE', log, first, last, 'COUNT', count)
    end
    for _, entry in ipairs(entries) do
      local seq = seq_of(entry)
      page[#page + 1], page[#page + 2] = seq, entry[2][2]
      size, limit = size + #entry[2][2], limit - 1
      if reverse then to = seq else from = seq + 1 end
    end
    if #entries < count then from = to end
  end
  page[1], page[2] = from, to
  return page
end
