/** What Spring's ahead-of-time processing has to keep. */
@NullMarked
package dev.ratelimit.spring.internal.aot;

import org.jspecify.annotations.NullMarked;
