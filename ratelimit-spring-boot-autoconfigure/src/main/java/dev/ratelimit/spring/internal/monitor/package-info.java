/** Meters, events and recent history of what the policies decide. */
@NullMarked
package dev.ratelimit.spring.internal.monitor;

import org.jspecify.annotations.NullMarked;
