package dev.ratelimit.spring.internal.keys;

import java.util.List;

/**
 * What an expression can name.
 *
 * @param parameters the names of the annotated method's parameters; none for a path policy
 * @param place where the expression is used, for messages
 */
public record Scope(Expressions expressions, List<String> parameters, String place) {}
