-- used is the count of the window that holds the stamp.

-- Lua has no calendar, so for days, weeks and months the node sends the boundaries around now.
function algorithms.fw(rule, _, boundaries)
  local permits, window = rule.permits, rule.window
  windowed(rule)

  -- Beyond the boundaries, or without any, windows are even.
  local function window_end(time)
    local origin = 0
    for at = 1, #boundaries, 8 do
      local boundary = unpack_at('<d', boundaries, at)
      if time < boundary then
        return boundary
      end
      origin = boundary
    end
    return origin + (floor((time - origin) / window) + 1) * window
  end

  function rule.convert() end

  function rule.elapse(state, time)
    if time >= window_end(state.stamp) then
      state.used = 0
    end
  end

  function rule.recovery(state)
    return window_end(state.stamp) - state.stamp
  end

  function rule.until_fits(state, cost)
    return state.used + cost <= permits and 0 or window_end(state.stamp) - state.stamp
  end

  function rule.add(state, cost)
    state.used = min(MAX_DEBT, state.used + cost)
    return state.stamp
  end

  function rule.refund(state, receipt, cost)
    if window_end(receipt) == window_end(state.stamp) then
      state.used = max(0, state.used - cost)
    end
  end
end
