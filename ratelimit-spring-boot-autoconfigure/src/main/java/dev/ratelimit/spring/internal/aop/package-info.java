/** The aspect: annotations that read arguments or have a fallback, and those on beans other than controllers. */
@NullMarked
package dev.ratelimit.spring.internal.aop;

import org.jspecify.annotations.NullMarked;
