package dev.ratelimit.spring.internal.properties;

import java.time.Duration;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The Redis store's settings. The connection itself is the application's, from {@code spring.data.redis}.
 *
 * @param timeout How long a decision waits for Redis before on-store-failure applies.
 */
public record RedisProperties(@DefaultValue("100ms") Duration timeout) {}
