package dev.ratelimit.spring.internal.policies;

import dev.ratelimit.Priority;
import dev.ratelimit.spring.internal.keys.Call;
import dev.ratelimit.spring.internal.request.RequestView;
import java.lang.reflect.Method;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Ranks a request or a call, for the policies that drop the least important work first. */
@FunctionalInterface
public interface Prioritizer {
    /** Ranks writes above reads. */
    Prioritizer BY_HTTP_METHOD = (call, method) -> {
        RequestView request = call.request();
        return request == null || Set.of("GET", "HEAD", "OPTIONS").contains(request.method())
                ? Priority.NORMAL
                : Priority.HIGH;
    };

    /** The method is the annotated one, or null for a path policy. */
    Priority of(Call call, @Nullable Method method);
}
