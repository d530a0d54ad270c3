package dev.ratelimit.spring.internal.request;

import java.lang.reflect.Method;
import java.util.Set;
import org.springframework.web.util.pattern.PathPattern;

/**
 * One pattern of a handler method.
 *
 * @param httpMethods empty for all
 */
public record Route(PathPattern pattern, Set<String> httpMethods, Class<?> controller, Method handler) {
    boolean accepts(String httpMethod) {
        return httpMethods.isEmpty()
                || httpMethods.contains(httpMethod)
                || (httpMethod.equals("HEAD") && httpMethods.contains("GET"));
    }
}
