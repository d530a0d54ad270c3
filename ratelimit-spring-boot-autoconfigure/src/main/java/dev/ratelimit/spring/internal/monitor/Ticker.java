package dev.ratelimit.spring.internal.monitor;

import dev.ratelimit.internal.config.ThrottledLog;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Runs a task once before the server takes requests, and then at intervals on a thread of its own. */
public final class Ticker implements SmartLifecycle {
    /** After connection factories, which have phase 0, and before web servers. */
    private static final int PHASE = 1000;

    private final String name;
    private final Duration interval;
    private final Runnable task;
    private final ThrottledLog log = new ThrottledLog(Ticker.class);
    private volatile @Nullable ScheduledExecutorService thread;

    public Ticker(String name, Duration interval, Runnable task) {
        this.name = name;
        this.interval = interval;
        this.task = task;
    }

    static ThreadFactory daemons(String name) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory(name + "-");
        threads.setDaemon(true);
        return threads;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A tick logs its own failure.
    public void start() {
        tick();
        ScheduledExecutorService started = Executors.newSingleThreadScheduledExecutor(daemons(name));
        started.scheduleWithFixedDelay(this::tick, interval.toNanos(), interval.toNanos(), TimeUnit.NANOSECONDS);
        thread = started;
    }

    @Override
    public void stop() {
        ScheduledExecutorService running = thread;
        if (running != null) {
            running.shutdownNow();
            thread = null;
        }
    }

    @Override
    public boolean isRunning() {
        return thread != null;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    private void tick() {
        try {
            task.run();
        } catch (RuntimeException failure) {
            log.warn(() -> name + " failed, and will try again: " + failure);
        }
    }
}
