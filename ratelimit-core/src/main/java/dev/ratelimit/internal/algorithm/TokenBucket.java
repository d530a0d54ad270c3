package dev.ratelimit.internal.algorithm;

/**
 * The tokens are the room above the level. A request that may wait takes tokens that have yet to come, which raises the
 * level above the capacity, so later requests wait behind it.
 */
final class TokenBucket extends Bucket {
    TokenBucket(RuleSpec spec) {
        super(spec);
    }
}
