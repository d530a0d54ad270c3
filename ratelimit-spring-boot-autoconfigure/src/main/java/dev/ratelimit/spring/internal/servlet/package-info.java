/** The stages of a servlet application: two filters, an interceptor, and the refusal of what the aspect throws. */
@NullMarked
package dev.ratelimit.spring.internal.servlet;

import org.jspecify.annotations.NullMarked;
