/** Controllers that say how much work a service can take. Time is passed in, and none is thread-safe. */
@NullMarked
package dev.ratelimit.internal.overload;

import org.jspecify.annotations.NullMarked;
