package dev.ratelimit.spring.internal.properties;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The Redis store's settings. The connection itself is the application's, from {@code spring.data.redis}.
 *
 * @param timeout How long a decision waits for Redis before on-store-failure applies.
 * @param namespace Name under which budgets are kept. Applications with the same one share them. Defaults to
 *     spring.application.name, or else the main class.
 */
public record RedisProperties(
        @DefaultValue("100ms") Duration timeout, @Nullable String namespace) {
    public RedisProperties {
        PropertiesBinder.checkTimeout("redis.timeout", timeout);
    }
}
