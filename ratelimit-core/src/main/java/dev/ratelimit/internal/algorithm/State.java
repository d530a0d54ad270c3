package dev.ratelimit.internal.algorithm;

import org.jspecify.annotations.Nullable;

/** What is remembered of one key. Each algorithm says what it keeps in {@code used}, {@code carry} and {@code series}. */
public final class State {
    /** The time that the other fields describe. It never goes back. */
    public long stampNanos;

    public long used;
    public long carry;
    public long @Nullable [] series;
}
