/** Changes to policies while the application runs: by operators, by other nodes and by a refresh. */
@NullMarked
package dev.ratelimit.spring.internal.live;

import org.jspecify.annotations.NullMarked;
