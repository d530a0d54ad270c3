package dev.ratelimit.spring.internal.client;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What one server will still take, as far as its responses tell. Times are those of {@link System#nanoTime}.
 *
 * <p>When the quota is used up and the server's wait is over, nobody knows how much has come back. So one call goes
 * ahead as a scout, and the others wait for what its response says.
 */
final class ServerQuota {
    /** Whatever one response asks for, the server is asked again after this long. */
    static final long LONGEST_PAUSE_NANOS = TimeUnit.MINUTES.toNanos(5);

    private static final long SCOUT_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private long available = ServerAdvice.UNLIMITED;
    private long pausedUntilNanos;
    private long lastSentNanos;
    private long sent;
    private long ended;

    ServerQuota(long nowNanos) {
        this.pausedUntilNanos = nowNanos;
    }

    /** Returns 0 if a call may go, or else when to ask again. */
    synchronized long waitNanos(long nowNanos) {
        if (pausedUntilNanos - nowNanos > 0) {
            return pausedUntilNanos - nowNanos;
        }
        return available > 0 || sent == ended || nowNanos - lastSentNanos >= SCOUT_PATIENCE_NANOS ? 0 : POLL_NANOS;
    }

    /** Counts a call if it may go, and returns the ticket that {@link #end} needs; or else null. */
    synchronized @Nullable Ticket take(long nowNanos) {
        if (waitNanos(nowNanos) > 0) {
            return null;
        }
        sent++;
        available--;
        lastSentNanos = nowNanos;
        return new Ticket(ended);
    }

    /** The advice is null if there was no response. */
    synchronized void end(Ticket ticket, @Nullable ServerAdvice advice, long nowNanos) {
        ended++;
        if (advice == null) {
            return;
        }
        // Any call that overlapped this one may have reached the server after it.
        long overlapping = sent - ticket.endedBefore - 1;
        available = advice.retryNanos() > 0 ? 0 : advice.available() - overlapping;
        long pauseNanos = Math.min(LONGEST_PAUSE_NANOS, Math.max(advice.retryNanos(), advice.refillNanos()));
        if (pauseNanos > pausedUntilNanos - nowNanos) {
            pausedUntilNanos = nowNanos + pauseNanos;
        }
    }

    record Ticket(long endedBefore) {}
}
