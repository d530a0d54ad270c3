package dev.ratelimit.spring.internal.autoconfigure;

import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.spring.internal.actuator.RateLimitsEndpoint;
import dev.ratelimit.spring.internal.policies.Catalog;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** The actuator's endpoint. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
public final class RateLimitEndpointAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnAvailableEndpoint
    RateLimitsEndpoint rateLimitsEndpoint(Catalog catalog, Engine engine) {
        return new RateLimitsEndpoint(catalog, engine);
    }
}
