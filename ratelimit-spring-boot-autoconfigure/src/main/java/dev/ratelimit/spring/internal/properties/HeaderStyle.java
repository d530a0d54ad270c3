package dev.ratelimit.spring.internal.properties;

/** A family of response fields. */
public enum HeaderStyle {
    /** RateLimit-Policy, and RateLimit with a and w. */
    DRAFT_12,
    /** RateLimit-Policy, and RateLimit with r and t. */
    DRAFT_11,
    /** X-RateLimit-Limit, -Remaining and -Reset, for the tightest policy. */
    X_RATELIMIT,
    /** Only Retry-After, on a refusal. */
    NONE
}
