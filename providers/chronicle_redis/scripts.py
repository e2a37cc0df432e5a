"""The Lua that runs in Redis. Each script declares all its keys, and is safe to run twice.

Reads are scripts too, because a cluster client never sends a script to a replica.
Times stay text: Lua would round them when it prints them. Text is never ordered here, since Lua
orders it by the server's locale.
"""

from hashlib import sha1


class Script:
    def __init__(self, source: str, *, writes: bool = False) -> None:
        self.writes = writes
        self.source = source.encode()
        self.sha = sha1(self.source, usedforsecurity=False).hexdigest().encode()


# KEYS: labels, wakes, first-wakes, names, each record, each entry's log, and perhaps a receipt.
# ARGV: the number of records, where NAME starts in their keys, each packed write, each packed entry.
# Answers with a 1 or a 0 for each record, then a 1 for each entry.
_WRITE = r"""
local call, match, sub = redis.call, string.match, string.sub
local records, name_start, receipt = tonumber(ARGV[1]), tonumber(ARGV[2]), KEYS[#ARGV + 3]
local answered = receipt and call('GET', receipt)
if answered then return answered end

local HEADER = '^([^\255]*)\255([^\255]*)\255(%d*)\255(%d*)'
local answers, values, gone, named, woken = {}, {}, {}, {}, {}
local old_labels, new_labels, old_wakes, new_wakes = {}, {}, {}, {}
local function push(list, first, second)
  local size = #list
  list[size + 1], list[size + 2] = first, second
end

local entries, taken = {}, {}
for i = records + 1, #ARGV - 2 do
  local owner, position, value_start, field = match(ARGV[2 + i], '^(%d+) (%d+) ()([^\255]*)')
  owner = tonumber(owner)
  entries[i] = {owner, position, value_start, field}
  if field ~= '' and (call('HGET', KEYS[4 + i], field) or position) ~= position then taken[owner] = true end
end

local stored = records > 0 and call('MGET', unpack(KEYS, 5, 4 + records))
for i = 1, records do
  local key, write = KEYS[4 + i], ARGV[2 + i]
  local expected, value_start = match(write, '^([^\255]*)\255()')
  local version, label, since, wake = match(write, HEADER, value_start)
  local old_version, old_label, old_since, old_wake = '', nil, nil, ''
  if stored[i] then old_version, old_label, old_since, old_wake = match(stored[i], HEADER) end
  if old_version ~= expected or taken[i] then
    answers[i] = old_version == version and '1' or '0'
  else
    answers[i] = '1'
    local length, text_start = match(key, '^(%d+):()', name_start)
    local name, id = sub(key, name_start, text_start + length - 1), sub(key, text_start + length)
    if version then push(values, key, sub(write, value_start)) else push(gone, key); wake = '' end
    if label ~= old_label or since ~= old_since then
      if old_label then
        push(old_labels, old_label .. '\255' .. name .. old_since .. id)
      else
        named[name] = true
      end
      if label then push(new_labels, '0', label .. '\255' .. name .. since .. id) end
    end
    if wake ~= old_wake then
      woken[name] = true
      if old_wake ~= '' then push(old_wakes, name .. old_wake .. id) end
      if wake ~= '' then push(new_wakes, '0', name .. wake .. id) end
    end
  end
end

-- A server that is out of memory refuses a script's first write or none, so this is all or nothing.
if values[1] then call('MSET', unpack(values)) end
if gone[1] then call('UNLINK', unpack(gone)) end
if new_labels[1] then call('ZADD', KEYS[1], unpack(new_labels)) end
if old_labels[1] then call('ZREM', KEYS[1], unpack(old_labels)) end
if new_wakes[1] then call('ZADD', KEYS[2], unpack(new_wakes)) end
if old_wakes[1] then call('ZREM', KEYS[2], unpack(old_wakes)) end
for name in pairs(named) do call('SADD', KEYS[4], name) end
for name in pairs(woken) do
  local first = call('ZRANGEBYLEX', KEYS[2], '[' .. name, '(' .. name .. '\255', 'LIMIT', '0', '1')[1]
  if first then
    call('ZADD', KEYS[3], sub(first, #name + 1, #name + 14), name)
  else
    call('ZREM', KEYS[3], name)
  end
end

for i = records + 1, #ARGV - 2 do
  local log, entry = KEYS[4 + i], ARGV[2 + i]
  local owner, position, value_start, field = unpack(entries[i])
  local wanted = answers[owner] ~= '0'
  if wanted and call('HSETNX', log, position, sub(entry, value_start)) == 1 and field ~= '' then
    call('HSET', log, field, position)
  end
  answers[i] = '1'
end

answered = table.concat(answers)
if receipt then call('SET', receipt, answered, 'EX', '60') end
return answered
"""
WRITE = Script(_WRITE, writes=True)

# As WRITE, but a full server runs it too: its first write frees memory, though it never finds any to free.
WRITE_WHEN_FULL = Script("redis.call('ZREM', KEYS[1], '')" + _WRITE, writes=True)

# A large reply would block the server and outlast the call's deadline, so reads stop when out of room.
_ROOM = f"local room = {4 * 2**20}"

# KEYS: records. Answers with each one's value or nil, or with 0 if it must be asked for again.
READ = Script(rf"""
{_ROOM}
local values = {{}}
for i, key in ipairs(KEYS) do
  if room > 0 then
    values[i] = redis.call('GET', key)
    room = room - #(values[i] or '')
  else
    values[i] = 0
  end
end
return values
""")

NAMES = Script("return redis.call('SMEMBERS', KEYS[1])")

DUE_NAMES = Script("return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1])")

# KEYS: an index. ARGV: the limit, 1 if descending, the number of label prefixes, those prefixes, then
# for each name in the query's order: NAME, a low bound (included) and a high one (excluded).
# Answers with the name's number and TIME+ID of the first `limit` members, and of some that tie with them.
FIND = Script(r"""
local limit, descending, prefixes = tonumber(ARGV[1]), ARGV[2] == '1', tonumber(ARGV[3])
local scan, sign = descending and 'ZREVRANGEBYLEX' or 'ZRANGEBYLEX', descending and -1 or 1
local function before(a, b)
  if a.rank ~= b.rank then return a.rank < b.rank end
  return a.number < b.number
end

local best, cutoff = {}, nil
local function trim()
  table.sort(best, before)
  local last = best[limit]
  while before(last, best[#best]) do best[#best] = nil end
  -- The names still to come lose a tie, so they need only be scanned up to this time.
  cutoff = string.sub(last.place, 1, 14) .. (descending and '\255' or '')
end

for i = 4 + prefixes, #ARGV, 3 do
  local number, size = (i - 4 - prefixes) / 3, #best
  local low, high = ARGV[i + 1], ARGV[i + 2]
  if descending then low = cutoff or low else high = cutoff or high end
  for j = 4, 3 + prefixes do
    local group = ARGV[j] .. ARGV[i]
    local start, stop = '[' .. group .. low, '(' .. group .. high
    if descending then start, stop = stop, start end
    for _, member in ipairs(redis.call(scan, KEYS[1], start, stop, 'LIMIT', '0', ARGV[1])) do
      local place = string.sub(member, #group + 1)
      best[#best + 1] = {rank = sign * string.sub(place, 1, 14), number = number, place = place}
    end
  end
  if #best > size and #best >= (cutoff and 2 * limit or limit) then trim() end
end
if #best > limit then trim() end

local found = {}
for i, each in ipairs(best) do found[i] = string.format('%d ', each.number) .. each.place end
return found
""")

# KEYS: logs. ARGV: the first and last position for each. Answers with positions and values for each,
# in order, and then perhaps with a number: the position from which to ask again.
READ_LOG = Script(rf"""
{_ROOM}
local answers = {{}}
for i, log in ipairs(KEYS) do
  local first, last = tonumber(ARGV[2 * i - 1]), tonumber(ARGV[2 * i])
  local positions, found = {{}}, {{}}
  if last - first < redis.call('HLEN', log) then
    for position = first, last do positions[#positions + 1] = position end
  else
    for _, field in ipairs(redis.call('HKEYS', log)) do
      local position = tonumber(field)
      if position and first <= position and position <= last then positions[#positions + 1] = position end
    end
    table.sort(positions)
  end
  for _, position in ipairs(positions) do
    if room <= 0 then found[#found + 1] = position; break end
    local field = string.format('%d', position)
    local value = redis.call('HGET', log, field)
    if value then found[#found + 1], room = field .. ' ' .. value, room - #value end
  end
  answers[i] = found
end
return answers
""")

LOOKUP = Script(r"""
local positions = {}
for i, log in ipairs(KEYS) do positions[i] = redis.call('HGET', log, ARGV[i]) end
return positions
""")

DELETE_LOGS = Script(
    r"""
local removed = {}
for i, log in ipairs(KEYS) do removed[i] = redis.call('UNLINK', log) end
return removed
""",
    writes=True,
)
