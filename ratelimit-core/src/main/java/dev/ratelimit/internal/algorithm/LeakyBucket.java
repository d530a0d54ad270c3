package dev.ratelimit.internal.algorithm;

/** The level is a queue. A request needs room in it, and then waits for all ahead of it but the undelayed ones. */
final class LeakyBucket extends Bucket {
    LeakyBucket(RuleSpec spec) {
        super(spec);
    }

    @Override
    public long retryNanos(State state, long nowNanos, long cost, long maxWaitNanos) {
        long untilQueueIsShortEnough = delayNanos(state, nowNanos, cost) - maxWaitNanos;
        return fromNow(state, nowNanos, Math.max(nanosUntilFits(state, cost), untilQueueIsShortEnough));
    }

    @Override
    public long delayNanos(State state, long nowNanos, long cost) {
        return nanosUntilLevel(state, spec().undelayed());
    }
}
