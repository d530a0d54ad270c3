package dev.ratelimit.spring.internal.autoconfigure;

import dev.ratelimit.internal.engine.BlockingCaller;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.spring.internal.aop.CallContext;
import dev.ratelimit.spring.internal.http.HttpSetup;
import dev.ratelimit.spring.internal.policies.Stage;
import dev.ratelimit.spring.internal.properties.RateLimitProperties;
import dev.ratelimit.spring.internal.request.Routes;
import dev.ratelimit.spring.internal.security.ThreadPrincipal;
import dev.ratelimit.spring.internal.servlet.ApplicationCors;
import dev.ratelimit.spring.internal.servlet.DecisionsArgumentResolver;
import dev.ratelimit.spring.internal.servlet.HandlerStage;
import dev.ratelimit.spring.internal.servlet.LoginFailureListener;
import dev.ratelimit.spring.internal.servlet.MvcRoutes;
import dev.ratelimit.spring.internal.servlet.RateLimitFilter;
import dev.ratelimit.spring.internal.servlet.RefusalResolver;
import dev.ratelimit.spring.internal.servlet.ServerThreads;
import dev.ratelimit.spring.internal.servlet.ServletLimitedRequest;
import jakarta.servlet.DispatcherType;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.handler.MappedInterceptor;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** The stages of a Spring MVC application. */
@AutoConfiguration(before = RateLimitAutoConfiguration.class)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@ConditionalOnClass(DispatcherServlet.class)
public final class ServletRateLimitAutoConfiguration {
    @Bean
    Routes rateLimitRoutes(ObjectProvider<RequestMappingHandlerMapping> mappings) {
        return MvcRoutes.of(mappings);
    }

    @Bean
    BlockingCaller rateLimitServerCaller(Engine engine, Environment environment) {
        return new BlockingCaller(engine, ServerThreads.mayWait(environment));
    }

    @Bean
    CallContext rateLimitServletCallContext(Engine engine, BlockingCaller caller) {
        return new CallContext(
                ServletLimitedRequest::current,
                ThreadPrincipal::get,
                caller,
                new BlockingCaller(engine, BlockingCaller.UNCAPPED));
    }

    @Bean
    FilterRegistrationBean<RateLimitFilter> rateLimitFilterBeforeSecurity(
            HttpSetup setup, BlockingCaller caller, RateLimitProperties properties, ApplicationContext context) {
        return registration(
                new RateLimitFilter(Stage.BEFORE_SECURITY, setup, caller, new ApplicationCors(context)),
                properties.filterOrder().beforeSecurity());
    }

    @Bean
    FilterRegistrationBean<RateLimitFilter> rateLimitFilterAfterSecurity(
            HttpSetup setup, BlockingCaller caller, RateLimitProperties properties, ApplicationContext context) {
        return registration(
                new RateLimitFilter(Stage.AFTER_SECURITY, setup, caller, new ApplicationCors(context)),
                properties.filterOrder().afterSecurity());
    }

    @Bean
    MappedInterceptor rateLimitHandlerStage(HttpSetup setup, BlockingCaller caller) {
        return new MappedInterceptor(null, new HandlerStage(setup, caller));
    }

    @Bean
    RefusalResolver rateLimitRefusalResolver(HttpSetup setup, ApplicationContext context) {
        return new RefusalResolver(setup, context);
    }

    @Bean
    WebMvcConfigurer rateLimitMvcConfigurer() {
        return new WebMvcConfigurer() {
            @Override
            public void addArgumentResolvers(List<HandlerMethodArgumentResolver> resolvers) {
                resolvers.add(new DecisionsArgumentResolver());
            }
        };
    }

    private static FilterRegistrationBean<RateLimitFilter> registration(RateLimitFilter filter, int order) {
        FilterRegistrationBean<RateLimitFilter> registration = new FilterRegistrationBean<>(filter);
        registration.setOrder(order);
        registration.setDispatcherTypes(DispatcherType.REQUEST);
        return registration;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.security.authentication.event.AbstractAuthenticationFailureEvent")
    static final class SecurityConfiguration {
        @Bean
        LoginFailureListener rateLimitLoginFailureListener() {
            return new LoginFailureListener();
        }
    }
}
