/** The engine for callers on Project Reactor. */
@NullMarked
package dev.ratelimit.spring.internal.reactor;

import org.jspecify.annotations.NullMarked;
