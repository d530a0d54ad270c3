/** An HTTP request as policies see it, whichever server or log it comes from. */
@NullMarked
package dev.ratelimit.spring.internal.request;

import org.jspecify.annotations.NullMarked;
