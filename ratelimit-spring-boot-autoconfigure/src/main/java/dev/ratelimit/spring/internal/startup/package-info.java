/** What start-up checks and says once the application's beans and routes are known. */
@NullMarked
package dev.ratelimit.spring.internal.startup;

import org.jspecify.annotations.NullMarked;
