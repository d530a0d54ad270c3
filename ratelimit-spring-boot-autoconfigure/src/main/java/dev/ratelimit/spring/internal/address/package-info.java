/** Who the client is on the network. Nothing here ever asks DNS. */
@NullMarked
package dev.ratelimit.spring.internal.address;

import org.jspecify.annotations.NullMarked;
