-- An algorithm that counts requests by when they go. One that waits moves the stamp ahead, and later ones queue behind.

local function windowed(rule)
  local capacity = rule.capacity

  local function queue(state)
    local ahead = state.stamp - now
    return ahead <= rule.max_wait and ahead or 0
  end

  function rule.in_use(state)
    return state.used
  end

  function rule.delay(state, cost)
    return max(queue(state), from_now(state, rule.until_fits(state, cost)))
  end

  function rule.retry(state, cost, max_wait)
    return max(0, rule.delay(state, cost) - max_wait)
  end

  function rule.charge(state, cost)
    rule.advance(state, state.stamp + rule.until_fits(state, cost))
    return rule.add(state, cost)
  end

  function rule.standing(state)
    local remaining = queue(state) > 0 and 0 or max(0, capacity - rule.in_use(state))
    return remaining, remaining == capacity and 0 or rule.delay(state, remaining + 1)
  end
end
