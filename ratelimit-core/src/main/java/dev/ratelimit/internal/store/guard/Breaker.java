package dev.ratelimit.internal.store.guard;

import dev.ratelimit.internal.config.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Bounds each call to a store by a timeout, and after a few failures fails all calls at once. No caller's request is
 * used to find out whether the store is back: a thread probes it, and logs when an outage begins and when it ends.
 */
public final class Breaker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Breaker.class);
    private static final int FAILURES_TO_OPEN = 3;
    private static final long WATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long START_UP_WAIT_SECONDS = 10;

    private final String store;
    private final Duration timeout;
    private final Probe probe;
    private final Deadlines deadlines;
    private final Daemon watcher;
    private final CountDownLatch probedOnce = new CountDownLatch(1);
    private final Map<Object, Streak> streaks = new ConcurrentHashMap<>();
    private final AtomicLong outages = new AtomicLong();

    /** Null while the store is up. */
    private volatile @Nullable Outage outage = new Outage("not yet connected");

    /** Only the watcher uses it. */
    private boolean outageLogged;

    public Breaker(String store, Duration timeout, Probe probe) {
        this.store = store;
        this.timeout = timeout;
        this.probe = probe;
        this.deadlines = new Deadlines(store, timeout);
        this.watcher = new Daemon(store + "-probe", this::watch);
    }

    /** Waits for the first probe to succeed or fail, so that the first requests do not find a healthy store down. */
    public void start() {
        watcher.start();
        try {
            if (!probedOnce.await(START_UP_WAIT_SECONDS, TimeUnit.SECONDS)) {
                LOG.info("The {} store has not answered yet. Starting without it.", store);
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Makes a call unless the store is down.
     *
     * @param shard the part of the store that answers; one that is healthy does not hide another's failures
     * @param call completes the future that it is given, and finds it complete if the timeout came first
     */
    public <T> CompletableFuture<T> call(Object shard, Consumer<CompletableFuture<T>> call) {
        Outage current = outage;
        if (current != null) {
            return CompletableFuture.failedFuture(current.failure);
        }
        long startNanos = System.nanoTime();
        CompletableFuture<T> answer = deadlines.newFuture(startNanos);

        try {
            call.accept(answer);
        } catch (RuntimeException failure) {
            answer.completeExceptionally(failure);
        }
        return answer.whenComplete((unused, failure) -> record(shard, startNanos, failure));
    }

    /** Returns a future that fails after the timeout, for work that is made of several calls. */
    public <T> CompletableFuture<T> newDeadline() {
        return deadlines.newFuture(System.nanoTime());
    }

    public Map<String, Object> describe() {
        Outage current = outage;
        Map<String, Object> description = new LinkedHashMap<>();
        description.put("state", current == null ? "up" : "down");
        if (current != null) {
            description.put("since", current.since.toString());
            description.put("cause", current.cause);
        }
        description.put("outages", outages.get());
        description.put("timeoutMillis", timeout.toMillis());
        return description;
    }

    @Override
    public void close() {
        watcher.close();
        outage = new Outage("the store is closed");
        deadlines.close();
    }

    /** Calls that were under way together fail together, in one pause of either side, so they count as one failure. */
    private void record(Object shard, long startNanos, @Nullable Throwable failure) {
        if (failure == null) {
            if (!streaks.isEmpty()) {
                streaks.remove(shard);
            }
            return;
        }
        Streak streak = streaks.merge(
                shard,
                new Streak(1, System.nanoTime()),
                (old, fresh) -> startNanos - old.lastNanos < 0 ? old : new Streak(old.failures + 1, fresh.lastNanos));
        if (streak.failures >= FAILURES_TO_OPEN && outage == null) {
            outage = new Outage(causeOf(failure));
        }
    }

    private long watch() {
        Outage current = outage;
        if (current != null && !outageLogged && probedOnce.getCount() == 0) {
            outageLogged = true;
            outages.incrementAndGet();
            LOG.warn("The {} store is down, so each policy's on-store-failure applies: {}", store, current.cause);
            return RETRY_NANOS;
        }
        if (current == null && probe.connected()) {
            return WATCH_NANOS;
        }
        try {
            probe.check();
            recover();
            return WATCH_NANOS;
        } catch (Exception failure) {
            outage = new Outage(causeOf(failure), current == null ? Instant.now() : current.since);
            return outageLogged ? RETRY_NANOS : 0;
        } finally {
            probedOnce.countDown();
        }
    }

    private void recover() {
        streaks.clear();
        if (outageLogged) {
            outageLogged = false;
            LOG.info("The {} store is back, and limits are shared again.", store);
        }
        outage = null;
    }

    private static String causeOf(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return Text.printable(Objects.requireNonNullElse(root.getMessage(), root.toString()));
    }

    private record Streak(int failures, long lastNanos) {}

    private record Outage(String cause, Instant since, StoreUnavailableException failure) {
        Outage(String cause, Instant since) {
            this(cause, since, new StoreUnavailableException(cause));
        }

        Outage(String cause) {
            this(cause, Instant.now());
        }
    }
}
