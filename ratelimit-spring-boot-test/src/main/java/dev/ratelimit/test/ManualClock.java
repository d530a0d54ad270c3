package dev.ratelimit.test;

import dev.ratelimit.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that moves only when it is told to. It also works without Spring. Safe to use from any thread. */
public final class ManualClock implements TimeSource {
    /** A Monday and the first of a month, so that a test starts at the start of its windows. */
    private static final Instant START = Instant.parse("2029-01-01T00:00:00Z");

    private final AtomicLong epochNanos = new AtomicLong();

    /** Starts at 2029-01-01T00:00Z, where a day, a week and a month all begin. */
    public ManualClock() {
        reset();
    }

    /** Moves the clock on, or back if the duration is negative. */
    public void advance(Duration duration) {
        epochNanos.addAndGet(duration.toNanos());
    }

    /** Moves the clock to a time. */
    public void set(Instant time) {
        epochNanos.set(ChronoUnit.NANOS.between(Instant.EPOCH, time));
    }

    /** Moves the clock back to where it started. */
    public void reset() {
        set(START);
    }

    @Override
    public long epochNanos() {
        return epochNanos.get();
    }
}
