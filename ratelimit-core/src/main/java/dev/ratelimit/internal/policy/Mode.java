package dev.ratelimit.internal.policy;

/** What a policy does with a request that is over its limit, from the strongest to the weakest. */
public enum Mode {
    /** Refuses or delays it. */
    ENFORCE,
    /** Counts and reports it, and lets it go at once. */
    DRY_RUN,
    /** Does not count at all. */
    OFF;

    public Mode weakenedBy(Mode other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
