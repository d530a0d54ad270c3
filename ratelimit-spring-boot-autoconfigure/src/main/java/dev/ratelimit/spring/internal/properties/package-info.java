/** The properties under {@code ratelimit}, bound strictly. */
@NullMarked
package dev.ratelimit.spring.internal.properties;

import org.jspecify.annotations.NullMarked;
