package dev.ratelimit.spring.internal.actuator;

import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.policy.Claim;
import dev.ratelimit.internal.policy.Policy;
import dev.ratelimit.spring.internal.policies.Catalog;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;

/** The routes under {@code /actuator/ratelimits}. An unknown policy is a 404. */
@Endpoint(id = "ratelimits", defaultAccess = Access.READ_ONLY)
public final class RateLimitsEndpoint {
    private final Catalog catalog;
    private final Engine engine;
    private final PolicyViews views;

    public RateLimitsEndpoint(Catalog catalog, Engine engine) {
        this.catalog = catalog;
        this.engine = engine;
        this.views = new PolicyViews(catalog, engine);
    }

    @ReadOperation
    public Map<String, Object> policies() {
        return views.overview();
    }

    @ReadOperation
    public @Nullable Map<String, Object> policy(@Selector String policy) {
        Policy found = catalog.policies().find(policy);
        return found == null ? null : views.detail(found);
    }

    @ReadOperation
    public @Nullable Map<String, Object> key(@Selector String policy, @Selector String key) {
        Policy found = catalog.policies().find(policy);
        if (found == null) {
            return null;
        }
        Claim inquiry = found.inquiry(key, null);
        return PolicyViews.key(inquiry, engine.inspect(inquiry).join());
    }
}
