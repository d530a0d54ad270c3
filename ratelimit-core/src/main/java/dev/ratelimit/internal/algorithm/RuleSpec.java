package dev.ratelimit.internal.algorithm;

import dev.ratelimit.Algorithm;
import java.time.ZoneId;

/**
 * The checked settings of one algorithm, with defaults filled in.
 *
 * @param capacity the most that a key can take at once: a token bucket's capacity, a leaky bucket's burst + 1, or else
 *     the limit's permits
 * @param undelayed how many requests a leaky bucket lets by without spacing them
 * @param warmUpNanos 0 for a plain token bucket
 */
public record RuleSpec(
        Algorithm algorithm,
        Limit limit,
        long capacity,
        long undelayed,
        long warmUpNanos,
        ZoneId zone,
        int segments,
        long maxWaitNanos) {

    public Rule toRule() {
        return switch (algorithm) {
            case TOKEN_BUCKET -> warmUpNanos > 0 ? new WarmUp(this) : new TokenBucket(this);
            case LEAKY_BUCKET -> new LeakyBucket(this);
            case FIXED_WINDOW -> new FixedWindow(this);
            case SLIDING_WINDOW_LOG -> new SlidingWindowLog(this);
            case SLIDING_WINDOW_COUNTER -> new SlidingWindowCounter(this);
            case CONCURRENCY -> new Concurrency(this);
        };
    }

    /** Returns these settings with another limit, all of which can be taken at once. */
    public RuleSpec withPermits(long permits) {
        return new RuleSpec(
                algorithm, limit.withPermits(permits), permits, undelayed, warmUpNanos, zone, segments, maxWaitNanos);
    }

    /** Returns one node's share, rounded down but never to nothing. */
    public RuleSpec dividedBy(int nodes) {
        Limit share = limit.withPermits(Math.max(1, limit.permits() / nodes));
        long capacityShare = Math.max(1, capacity / nodes);
        long undelayedShare = Math.max(0, (undelayed + 1) / nodes - 1);
        return new RuleSpec(algorithm, share, capacityShare, undelayedShare, warmUpNanos, zone, segments, maxWaitNanos);
    }
}
