/** Wiring, and nothing else. */
@NullMarked
package dev.ratelimit.spring.internal.autoconfigure;

import org.jspecify.annotations.NullMarked;
