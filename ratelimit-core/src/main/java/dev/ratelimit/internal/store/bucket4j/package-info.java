/** Any Bucket4j {@code ProxyManager} as a store, and the one that is set up on PostgreSQL. */
@NullMarked
package dev.ratelimit.internal.store.bucket4j;

import org.jspecify.annotations.NullMarked;
