package dev.ratelimit.internal.engine;

import dev.ratelimit.Decision;
import java.time.Duration;

/** The decision where no limit applies: the policy is off, or the plan is unlimited. */
public enum Unlimited implements Decision {
    DECISION;

    @Override
    public boolean admitted() {
        return true;
    }

    @Override
    public long remaining() {
        return Long.MAX_VALUE;
    }

    @Override
    public Duration delay() {
        return Duration.ZERO;
    }

    @Override
    public Duration retryAfter() {
        return Duration.ZERO;
    }

    @Override
    public void settle(long actualCost) {
        Charge.checkCost(actualCost);
    }

    @Override
    public void close() {}
}
