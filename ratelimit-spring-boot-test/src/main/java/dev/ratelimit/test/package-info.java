/** For an application's tests. Start at {@link dev.ratelimit.test.AutoConfigureRateLimits}. */
@NullMarked
package dev.ratelimit.test;

import org.jspecify.annotations.NullMarked;
