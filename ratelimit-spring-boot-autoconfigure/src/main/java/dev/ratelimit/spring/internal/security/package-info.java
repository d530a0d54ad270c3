/** What the limiter learns from Spring Security, which is optional. */
@NullMarked
package dev.ratelimit.spring.internal.security;

import org.jspecify.annotations.NullMarked;
