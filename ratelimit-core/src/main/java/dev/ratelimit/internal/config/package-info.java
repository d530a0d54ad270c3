/** Settings as people type them, and messages that say how to put a bad one right. */
@NullMarked
package dev.ratelimit.internal.config;

import org.jspecify.annotations.NullMarked;
