package dev.ratelimit.internal.algorithm;

/**
 * One algorithm with its settings. Immutable.
 *
 * <p>A store calls {@link #advance} on a copy of a key's state, asks {@link #retryNanos}, and keeps the copy only if it
 * goes on to change it. So only {@link #charge}, {@link #add} and {@link #refund} may write into the state's series.
 *
 * <p>The state counts what was used and not what is left, so it keeps its meaning when the limit changes.
 */
public abstract sealed class Rule permits Bucket, WarmUp, Window, Concurrency {
    final long permits;
    final long windowNanos;
    final long capacity;
    private final RuleSpec spec;

    Rule(RuleSpec spec) {
        this.spec = spec;
        this.permits = spec.limit().permits();
        this.windowNanos = spec.limit().windowNanos();
        this.capacity = spec.capacity();
    }

    public final RuleSpec spec() {
        return spec;
    }

    /** Returns the largest cost that can ever pass. */
    public long maxCost() {
        return capacity;
    }

    /** Makes the state that of a key which has used nothing. */
    public void start(State state, long nowNanos) {
        state.stampNanos = nowNanos;
        state.used = 0;
        state.carry = 0;
        state.series = null;
    }

    /** Takes over a state that another rule wrote. What was used carries over within one algorithm. */
    public final void adopt(State state, Rule previous) {
        if (previous.getClass() == getClass()) {
            convert(state, previous);
        } else {
            start(state, state.stampNanos);
        }
    }

    /** Lets time pass. A time before the state's own changes nothing. */
    public final void advance(State state, long nowNanos) {
        if (nowNanos > state.stampNanos) {
            elapse(state, nowNanos);
            state.stampNanos = nowNanos;
        }
    }

    /** Returns 0 if a cost from 1 to {@link #maxCost} is admitted now, or else the shortest wait until it is. */
    public long retryNanos(State state, long nowNanos, long cost, long maxWaitNanos) {
        return fromNow(state, nowNanos, nanosUntilFits(state, cost) - maxWaitNanos);
    }

    /** Returns how long a cost that is admitted now has to wait. */
    public long delayNanos(State state, long nowNanos, long cost) {
        return nanosUntilFits(state, cost);
    }

    /** Charges an admitted cost, and returns the receipt that {@link #refund} needs. */
    public long charge(State state, long cost) {
        return add(state, cost);
    }

    /** Charges a cost whether it fits or not, and returns its receipt. */
    public abstract long add(State state, long cost);

    /** Gives back part or all of a charge, as far as time has not already done so. */
    public abstract void refund(State state, long receipt, long cost);

    /** Returns the cost that would fit now. */
    public long remaining(State state, long nowNanos) {
        return Math.max(0, capacity - inUse(state));
    }

    /** Returns the wait until {@link #remaining} grows, or 0 if it cannot. */
    public long resetNanos(State state, long nowNanos) {
        long next = remaining(state, nowNanos) + 1;
        return next > capacity ? 0 : fromNow(state, nowNanos, nanosUntilFits(state, next));
    }

    /** Returns what forgetting the key would forgive: 0 for nothing, and 1 or more if it must not be forgotten. */
    public double debt(State state, long nowNanos) {
        return (double) inUse(state) / (double) capacity;
    }

    /** Returns the permits that count against the capacity, rounded up. */
    long inUse(State state) {
        return state.used;
    }

    /** Adapts a state that the same algorithm wrote under other settings. */
    void convert(State state, Rule previous) {}

    /** Moves the fields from the state's time to a later one. */
    abstract void elapse(State state, long nowNanos);

    /** Returns the wait, from the state's time, until there is room for the cost. */
    abstract long nanosUntilFits(State state, long cost);

    /** Counts a wait from now. The state is ahead of now when the clock has stepped back. */
    static long fromNow(State state, long nowNanos, long waitNanos) {
        return waitNanos <= 0 ? 0 : Math.min(Exact.NEVER_NANOS, state.stampNanos - nowNanos + waitNanos);
    }
}
