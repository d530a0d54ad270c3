-- The commonest call in a straight line, at about half the cost: one claim that a token bucket admits at once.

-- Charges and writes the key, and returns remaining, reset and receipt, as bucket.lua would. For anything less plain it
-- does nothing and returns nothing.
local function take_tokens(rule, key, value, cost)
  local permits, window = rule.permits, rule.window
  local ban, stamp, used, carry, written_window = 0, now, 0, 0, window
  if value then
    ban, stamp, used, carry, written_window = unpack_at(HEAD, value)
  end
  if ban > now or stamp > now or written_window ~= window then
    return
  end
  local drained, carry = floor_div(now - stamp, permits, carry, window)
  if used > drained then
    used = used - drained + cost
  else
    used, carry = cost, 0
  end
  if used > rule.capacity or used * window >= NEVER then
    return
  end
  local recovery = ceil((used * window - carry) / permits)
  call('SET', key, pack(HEAD, ban, now, used, carry, window), 'PX', digits(ceil(recovery / 1000) + spare_millis))
  return rule.capacity - used, ceil((window - carry) / permits), now + recovery
end
