package dev.ratelimit.internal.engine;

import dev.ratelimit.internal.policy.Policy;
import dev.ratelimit.internal.policy.StoreKind;

/** Hears what counters alone do not tell. It is called on the deciding thread, so it must be quick and not throw. */
public interface EngineListener {
    /** A policy refused a claim, or would have outside a dry run. */
    default void onRefused(Charge charge) {}

    /** A policy made an admitted request wait. */
    default void onWait(Policy policy, long waitNanos) {}

    /** A store other than memory answered or failed. */
    default void onStoreCall(StoreKind store, long elapsedNanos, boolean failed) {}
}
