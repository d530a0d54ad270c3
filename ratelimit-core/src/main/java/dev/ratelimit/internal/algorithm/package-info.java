/** The arithmetic of each algorithm, on a small state and a time that is passed in. */
@NullMarked
package dev.ratelimit.internal.algorithm;

import org.jspecify.annotations.NullMarked;
