package dev.ratelimit;

/**
 * One policy, asked from code. Safe to use from any thread.
 *
 * <p>A key is trimmed, and is the same budget as that value from a request. A cost of 0 is free, and a negative one is
 * an {@link IllegalArgumentException}.
 */
public interface RateLimiter {
    /** Admits only what may go at once. Never waits for permits. */
    Decision tryAcquire(String key, long cost);

    /** Asks for one permit, as {@link #tryAcquire(String, long)} does. */
    default Decision tryAcquire(String key) {
        return tryAcquire(key, 1);
    }

    /** May admit with a {@link Decision#delay()} of up to {@code max-wait}, which the caller honours. Never waits. */
    Decision reserve(String key, long cost);

    /** Asks for one permit, as {@link #reserve(String, long)} does. */
    default Decision reserve(String key) {
        return reserve(key, 1);
    }

    /**
     * Waits up to {@code max-wait} for the permits.
     *
     * @throws RateLimitExceededException if that is not long enough, or if the thread is interrupted, which it stays
     */
    Decision acquire(String key, long cost);

    /** Asks for one permit, as {@link #acquire(String, long)} does. */
    default Decision acquire(String key) {
        return acquire(key, 1);
    }

    /** Returns this policy with the limit of one of its plans. An unknown plan has the policy's own limit. */
    RateLimiter forPlan(String plan);
}
