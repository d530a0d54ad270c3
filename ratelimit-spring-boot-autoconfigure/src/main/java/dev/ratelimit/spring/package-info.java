/** The annotation, and the points at which an application extends the limiter. */
@NullMarked
package dev.ratelimit.spring;

import org.jspecify.annotations.NullMarked;
