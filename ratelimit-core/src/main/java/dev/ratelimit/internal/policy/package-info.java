/** Policies: their checked definitions, and what each has decided so far. */
@NullMarked
package dev.ratelimit.internal.policy;

import org.jspecify.annotations.NullMarked;
