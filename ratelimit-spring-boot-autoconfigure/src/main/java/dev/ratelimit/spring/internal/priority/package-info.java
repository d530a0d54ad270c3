/** Ranks requests by annotation, path, expression and HTTP method. */
@NullMarked
package dev.ratelimit.spring.internal.priority;

import org.jspecify.annotations.NullMarked;
