/** Finds the uses of the annotation, and reads them. */
@NullMarked
package dev.ratelimit.spring.internal.annotation;

import org.jspecify.annotations.NullMarked;
