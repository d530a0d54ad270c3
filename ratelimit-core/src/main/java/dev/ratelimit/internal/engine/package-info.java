/** The one way from claims to decisions, which every entry point takes. */
@NullMarked
package dev.ratelimit.internal.engine;

import org.jspecify.annotations.NullMarked;
