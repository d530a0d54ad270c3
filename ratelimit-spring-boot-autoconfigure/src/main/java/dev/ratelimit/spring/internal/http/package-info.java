/** What servlet and reactive servers share: a request's ledger, the response's fields, and the refusal. */
@NullMarked
package dev.ratelimit.spring.internal.http;

import org.jspecify.annotations.NullMarked;
