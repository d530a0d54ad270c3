/** The stages of a Spring WebFlux application. */
@NullMarked
package dev.ratelimit.spring.internal.reactive;

import org.jspecify.annotations.NullMarked;
