package dev.ratelimit.spring.internal.properties;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which requests have which priority. The first that matches counts, from critical down. Otherwise a request that
 * writes is high, and one that reads is normal.
 */
public record PrioritiesProperties(
        @Nullable Requests critical,
        @Nullable Requests high,
        @Nullable Requests normal,
        @Nullable Requests low) {

    /**
     * The requests that meet all of these.
     *
     * @param paths Path patterns within the application.
     * @param methods HTTP methods to which the paths apply. GET includes HEAD. Defaults to all.
     * @param when Expression that has to be true.
     */
    public record Requests(
            @Nullable List<String> paths,
            @Nullable List<String> methods,
            @Nullable String when) {}
}
