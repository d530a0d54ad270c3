package dev.ratelimit.internal.policy;

/** Which requests stay charged. */
public enum Count {
    ALL,
    FAILURES
}
