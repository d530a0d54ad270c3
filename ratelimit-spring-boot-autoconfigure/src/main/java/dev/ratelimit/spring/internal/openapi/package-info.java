/** The limits in springdoc's OpenAPI description. */
@NullMarked
package dev.ratelimit.spring.internal.openapi;

import org.jspecify.annotations.NullMarked;
