package dev.ratelimit.internal.store.guard;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/**
 * Fails futures that are not complete within one timeout. They are due in the order in which they came, so a queue
 * serves where {@code orTimeout} would take a lock for each.
 */
final class Deadlines implements AutoCloseable {
    /** Completed futures are let go of at least this often. */
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final long timeoutNanos;
    private final StoreUnavailableException timedOut;
    private final Queue<Due> pending = new ConcurrentLinkedQueue<>();
    private final Daemon watcher;

    Deadlines(String store, Duration timeout) {
        this.timeoutNanos = timeout.toNanos();
        this.timedOut = new StoreUnavailableException("no answer within " + timeout.toMillis() + " ms");
        this.watcher = new Daemon(store + "-timeouts", this::failOverdue);
        watcher.start();
    }

    <T> CompletableFuture<T> newFuture(long startNanos) {
        CompletableFuture<T> future = new CompletableFuture<>();
        pending.add(new Due(future, startNanos + timeoutNanos));
        if (watcher.isClosed()) {
            close();
        }
        return future;
    }

    @Override
    public void close() {
        watcher.close();
        for (Due due = pending.poll(); due != null; due = pending.poll()) {
            due.future.completeExceptionally(new StoreUnavailableException("the store is closed"));
        }
    }

    private long failOverdue() {
        for (Due due = pending.peek(); due != null; due = pending.peek()) {
            if (!due.future.isDone()) {
                long leftNanos = due.atNanos - System.nanoTime();
                if (leftNanos > 0) {
                    return Math.min(leftNanos, LONGEST_PAUSE_NANOS);
                }
                due.future.completeExceptionally(timedOut);
            }
            pending.remove(due);
        }
        return Math.min(timeoutNanos, LONGEST_PAUSE_NANOS);
    }

    private record Due(CompletableFuture<?> future, long atNanos) {}
}
