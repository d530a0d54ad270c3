/** The replay command, whose flags and JSON are its only public surface. */
@NullMarked
package dev.ratelimit.replay.internal;

import org.jspecify.annotations.NullMarked;
