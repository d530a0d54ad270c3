package dev.ratelimit.spring.internal.properties;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The database store's settings. The DataSource itself is the application's.
 *
 * @param createTable Whether to create the table if it is missing.
 * @param table Name of the table, with its schema if need be.
 * @param timeout How long a decision waits for the database before on-store-failure applies.
 * @param namespace Name under which budgets are kept. Applications with the same one share them. Defaults to
 *     spring.application.name, or else the main class.
 */
public record JdbcProperties(
        @DefaultValue("false") boolean createTable,
        @DefaultValue("ratelimit_buckets") String table,
        @DefaultValue("1s") Duration timeout,
        @Nullable String namespace) {
    public JdbcProperties {
        PropertiesBinder.checkTimeout("jdbc.timeout", timeout);
    }
}
