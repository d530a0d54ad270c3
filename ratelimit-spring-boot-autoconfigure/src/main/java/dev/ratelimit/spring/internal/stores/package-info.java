/** The stores beyond memory, set up from the application's own beans. */
@NullMarked
package dev.ratelimit.spring.internal.stores;

import org.jspecify.annotations.NullMarked;
