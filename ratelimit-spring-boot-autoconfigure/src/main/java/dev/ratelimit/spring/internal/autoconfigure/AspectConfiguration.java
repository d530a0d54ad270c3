package dev.ratelimit.spring.internal.autoconfigure;

import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.spring.internal.aop.CallContext;
import dev.ratelimit.spring.internal.aop.RateLimitAdvisor;
import dev.ratelimit.spring.internal.aop.RateLimitInterceptor;
import dev.ratelimit.spring.internal.policies.Catalog;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** The aspect. It brings its own proxy creator, so that {@code spring.aop.auto=false} does not silently turn it off. */
@Configuration(proxyBeanMethods = false)
@Import(AspectConfiguration.ProxyCreator.class)
final class AspectConfiguration {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static RateLimitAdvisor rateLimitAdvisor(
            ObjectProvider<Catalog> catalog, ObjectProvider<RateLimitInterceptor> interceptor) {
        return new RateLimitAdvisor(catalog, interceptor);
    }

    @Bean
    RateLimitInterceptor rateLimitInterceptor(Catalog catalog, CallContext context, Engine engine) {
        return new RateLimitInterceptor(catalog, context, engine);
    }

    static final class ProxyCreator implements ImportBeanDefinitionRegistrar {
        private final Environment environment;

        ProxyCreator(Environment environment) {
            this.environment = environment;
        }

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            boolean first = !registry.containsBeanDefinition(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME);
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
            if (first && environment.getProperty("spring.aop.proxy-target-class", Boolean.class, true)) {
                AopConfigUtils.forceAutoProxyCreatorToUseClassProxying(registry);
            }
        }
    }
}
