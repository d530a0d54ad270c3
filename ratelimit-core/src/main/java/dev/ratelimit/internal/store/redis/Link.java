package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.guard.KeyNames;
import dev.ratelimit.internal.store.guard.Probe;
import dev.ratelimit.internal.store.guard.StoreUnavailableException;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The current connection to Redis, which the breaker's thread replaces. */
final class Link implements Probe, AutoCloseable {
    private final Connector connector;
    private final KeyNames names;
    private final RedisClock clock;
    private final Script script = new Script();
    private volatile @Nullable Session session;

    Link(RedisTarget target, KeyNames names, RedisClock clock) {
        this.connector = new Connector(target);
        this.names = names;
        this.clock = clock;
    }

    /** Connects afresh, which also asks Sentinel or the Cluster who the primaries are now, and runs the script on each. */
    @Override
    public void check() throws Exception {
        disconnect();
        Session fresh = connector.open();
        try {
            for (String hashTag : fresh.hashTags()) {
                byte[][] keys = {names.own("probe:{" + hashTag + "}").getBytes(StandardCharsets.US_ASCII)};
                byte[][] noCalls = {Wire.header(clock, 0, 1), {}};
                run(fresh, keys, noCalls).get(Connector.CONNECT_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
            }
            session = fresh;
        } catch (Exception failure) {
            fresh.connection().close();
            boolean tooOld = String.valueOf(failure.getMessage()).contains("unexpected symbol near '#'");
            throw tooOld
                    ? new StoreUnavailableException("this Redis is too old: it needs version 7 or later")
                    : failure;
        }
    }

    @Override
    public boolean connected() {
        Session current = session;
        return current != null && current.isOpen();
    }

    Object shardOf(int slot) {
        Session current = session;
        return current == null ? "none" : current.shardOfSlot().apply(slot);
    }

    /** Throws if there is no connection. */
    RedisClusterAsyncCommands<byte[], byte[]> commands() {
        return current().commands();
    }

    /** Throws if there is no connection. */
    CompletableFuture<byte[]> run(Batch batch) {
        return run(current(), batch.keys(), batch.arguments());
    }

    @Override
    public void close() {
        disconnect();
        connector.close();
    }

    private CompletableFuture<byte[]> run(Session on, byte[][] keys, byte[][] arguments) {
        long sentNanos = System.nanoTime();
        return script.run(on.commands(), keys, arguments).thenApply(reply -> {
            clock.observe(sentNanos, Batch.timeMicros(reply));
            return reply;
        });
    }

    private Session current() {
        Session current = session;
        if (current == null) {
            throw new StoreUnavailableException("not connected");
        }
        return current;
    }

    /** Fails the commands that still wait for an answer. */
    private void disconnect() {
        Session old = session;
        session = null;
        if (old != null) {
            old.connection().close();
        }
    }
}
