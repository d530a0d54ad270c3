package dev.ratelimit.internal.policy;

/** Where a policy counts. */
public enum StoreKind {
    MEMORY,
    REDIS,
    JDBC,
    BUCKET4J
}
