package dev.ratelimit.internal.store.memory;

import dev.ratelimit.TimeSource;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * The monotonic clock, set by the wall clock. It is finer and cheaper to read than the wall clock, and follows it
 * within a second when that is set or the machine wakes from sleep.
 */
public final class SystemTime implements TimeSource {
    private static final long SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final LongSupplier monotonicNanos;
    private final LongSupplier wallNanos;
    private volatile long offsetNanos;
    private volatile long nextCheckNanos;

    public SystemTime() {
        this(System::nanoTime, () -> ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()));
    }

    SystemTime(LongSupplier monotonicNanos, LongSupplier wallNanos) {
        this.monotonicNanos = monotonicNanos;
        this.wallNanos = wallNanos;
        this.offsetNanos = wallNanos.getAsLong() - monotonicNanos.getAsLong();
        this.nextCheckNanos = monotonicNanos.getAsLong();
    }

    @Override
    public long epochNanos() {
        long nanos = monotonicNanos.getAsLong();
        if (nanos - nextCheckNanos >= 0) {
            nextCheckNanos = nanos + SECOND_NANOS;
            long measuredNanos = wallNanos.getAsLong() - monotonicNanos.getAsLong();
            if (Math.abs(measuredNanos - offsetNanos) > SECOND_NANOS) {
                offsetNanos = measuredNanos;
            }
        }
        return nanos + offsetNanos;
    }
}
