/** The store in this process's memory: bounded, and never forgiving a key that is blocked. */
@NullMarked
package dev.ratelimit.internal.store.memory;

import org.jspecify.annotations.NullMarked;
