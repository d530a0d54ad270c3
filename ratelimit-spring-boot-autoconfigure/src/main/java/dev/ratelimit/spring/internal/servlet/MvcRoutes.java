package dev.ratelimit.spring.internal.servlet;

import dev.ratelimit.spring.internal.request.Route;
import dev.ratelimit.spring.internal.request.Routes;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/** The routes of Spring MVC's controllers. */
public final class MvcRoutes {
    private MvcRoutes() {}

    public static Routes of(ObjectProvider<RequestMappingHandlerMapping> mappings) {
        return new Routes(() -> mappings.stream()
                .flatMap(mapping -> mapping.getHandlerMethods().entrySet().stream())
                .flatMap(entry -> routes(entry.getKey(), entry.getValue())));
    }

    private static Stream<Route> routes(RequestMappingInfo info, HandlerMethod handler) {
        Set<String> methods =
                info.getMethodsCondition().getMethods().stream().map(Enum::name).collect(Collectors.toSet());
        return info.getPatternValues().stream()
                .flatMap(MvcRoutes::parse)
                .map(pattern -> new Route(pattern, methods, handler.getBeanType(), handler.getMethod()));
    }

    private static Stream<PathPattern> parse(String pattern) {
        try {
            return Stream.of(PathPatternParser.defaultInstance.parse(pattern));
        } catch (PatternParseException onlyForAntPathMatcher) {
            return Stream.empty();
        }
    }
}
