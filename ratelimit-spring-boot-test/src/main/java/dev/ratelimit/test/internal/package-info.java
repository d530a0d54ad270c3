/** How the test kit hooks into Spring's test framework. */
@NullMarked
package dev.ratelimit.test.internal;

import org.jspecify.annotations.NullMarked;
