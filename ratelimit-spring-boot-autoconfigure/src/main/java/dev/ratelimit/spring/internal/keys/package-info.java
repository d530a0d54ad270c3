/** Keys, plans, costs and conditions: what a policy reads of a request or a call. */
@NullMarked
package dev.ratelimit.spring.internal.keys;

import org.jspecify.annotations.NullMarked;
