package dev.ratelimit.internal.policy;

/** What a policy does while its store cannot answer. */
public enum OnStoreFailure {
    /** Limits in this node's memory, to the node's share. */
    LOCAL,
    ALLOW,
    DENY
}
