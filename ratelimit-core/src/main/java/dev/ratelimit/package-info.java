/** Rate limits in code. Start at {@link dev.ratelimit.RateLimiters}. */
@NullMarked
package dev.ratelimit;

import org.jspecify.annotations.NullMarked;
