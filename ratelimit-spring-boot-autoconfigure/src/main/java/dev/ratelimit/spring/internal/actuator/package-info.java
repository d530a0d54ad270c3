/** What operators see and change at {@code /actuator/ratelimits}. */
@NullMarked
package dev.ratelimit.spring.internal.actuator;

import org.jspecify.annotations.NullMarked;
