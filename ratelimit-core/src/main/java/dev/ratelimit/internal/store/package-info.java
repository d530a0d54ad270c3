/** What every store promises the engine. */
@NullMarked
package dev.ratelimit.internal.store;

import org.jspecify.annotations.NullMarked;
