package dev.ratelimit.spring.internal.properties;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings of the store on the application's own ProxyManager bean.
 *
 * @param timeout How long a decision waits for the ProxyManager before on-store-failure applies.
 * @param namespace Name under which budgets are kept. Applications with the same one share them. Defaults to
 *     spring.application.name, or else the main class.
 */
public record Bucket4jProperties(
        @DefaultValue("1s") Duration timeout, @Nullable String namespace) {
    public Bucket4jProperties {
        PropertiesBinder.checkTimeout("bucket4j.timeout", timeout);
    }
}
