package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.SharedSettings;
import dev.ratelimit.internal.store.guard.Breaker;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Shared settings in one hash. */
final class RedisSettings implements SharedSettings {
    private final Link link;
    private final Breaker breaker;
    private final byte[] key;

    RedisSettings(Link link, Breaker breaker, String keyName) {
        this.link = link;
        this.breaker = breaker;
        this.key = bytes(keyName);
    }

    @Override
    public CompletableFuture<Map<String, String>> readAll() {
        return send(redis -> redis.hgetall(key))
                .thenApply(hash -> hash.entrySet().stream()
                        .collect(Collectors.toMap(entry -> text(entry.getKey()), entry -> text(entry.getValue()))));
    }

    @Override
    public CompletableFuture<?> put(Map<String, String> entries) {
        IdentityHashMap<byte[], byte[]> hash = new IdentityHashMap<>();
        entries.forEach((name, value) -> hash.put(bytes(name), bytes(value)));
        return hash.isEmpty() ? readAll() : send(redis -> redis.hset(key, hash));
    }

    @Override
    public CompletableFuture<?> remove(Collection<String> names) {
        byte[][] fields = names.stream().map(RedisSettings::bytes).toArray(byte[][]::new);
        return names.isEmpty() ? readAll() : send(redis -> redis.hdel(key, fields));
    }

    @Override
    public CompletableFuture<?> clear() {
        return send(redis -> redis.del(key));
    }

    /** A read succeeds on a Redis that refuses writes, so these calls must not vouch for the shard that decides. */
    @SuppressWarnings("FutureReturnValueIgnored") // A failure goes to the answer.
    private <T> CompletableFuture<T> send(Function<RedisClusterAsyncCommands<byte[], byte[]>, RedisFuture<T>> command) {
        return breaker.call(
                this,
                answer -> command.apply(link.commands()).whenComplete((result, failure) -> {
                    if (failure == null) {
                        answer.complete(result);
                    } else {
                        answer.completeExceptionally(failure);
                    }
                }));
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
