/** Limits calls to other services. {@code OutboundCall} decides, and each kind of client only waits and sends. */
@NullMarked
package dev.ratelimit.spring.internal.client;

import org.jspecify.annotations.NullMarked;
