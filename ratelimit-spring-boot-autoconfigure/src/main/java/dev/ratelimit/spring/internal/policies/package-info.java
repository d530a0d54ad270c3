/** Which policies there are and where each applies, from configuration and annotations together. */
@NullMarked
package dev.ratelimit.spring.internal.policies;

import org.jspecify.annotations.NullMarked;
