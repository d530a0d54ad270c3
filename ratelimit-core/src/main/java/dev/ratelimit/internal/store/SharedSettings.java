package dev.ratelimit.internal.store;

import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A few named texts that every node of an application sees. They stay until they are removed.
 *
 * <p>No method blocks or throws. While the store is down, a future fails at once and nothing is written later.
 */
public interface SharedSettings {
    CompletableFuture<Map<String, String>> readAll();

    /** Sets all the entries in one step, and leaves the others. */
    CompletableFuture<?> put(Map<String, String> entries);

    /** Removes all the names in one step. */
    CompletableFuture<?> remove(Collection<String> names);

    CompletableFuture<?> clear();
}
