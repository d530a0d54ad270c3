package dev.ratelimit.spring.internal.autoconfigure;

import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.Stores;
import dev.ratelimit.internal.policy.Policies;
import dev.ratelimit.spring.internal.live.LiveChanges;
import dev.ratelimit.spring.internal.live.RefreshListener;
import dev.ratelimit.spring.internal.monitor.RateLimitMeters;
import dev.ratelimit.spring.internal.monitor.RefusalReporter;
import dev.ratelimit.spring.internal.monitor.Ticker;
import dev.ratelimit.spring.internal.policies.Catalog;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Live changes, events and meters, which a node has whether or not it exposes the endpoint. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
public final class RateLimitOperationsAutoConfiguration {
    @Bean
    LiveChanges rateLimitLiveChanges(Catalog catalog, Stores stores) {
        return new LiveChanges(catalog, stores);
    }

    @Bean
    Ticker rateLimitLiveChangesTicker(LiveChanges changes) {
        return new Ticker("ratelimit-live-changes", LiveChanges.POLL_INTERVAL, changes::followFleet);
    }

    @Bean
    RefreshListener rateLimitRefreshListener(LiveChanges changes, Environment environment, Catalog catalog) {
        return new RefreshListener(changes, environment, catalog.enabled());
    }

    /** Nothing asks for it, so it must be exempt from lazy initialization. */
    @Bean
    @Lazy(false)
    RefusalReporter rateLimitRefusalReporter(Engine engine, ApplicationEventPublisher publisher) {
        RefusalReporter reporter = new RefusalReporter(publisher);
        engine.addListener(reporter);
        return reporter;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static class Meters {
        @Bean
        RateLimitMeters rateLimitMeters(Catalog catalog, Policies policies, Engine engine) {
            return new RateLimitMeters(catalog, policies, engine);
        }
    }
}
