/** A small shop that shows each feature once. Its other limits are in application.yml. */
@NullMarked
package dev.ratelimit.sample;

import org.jspecify.annotations.NullMarked;
