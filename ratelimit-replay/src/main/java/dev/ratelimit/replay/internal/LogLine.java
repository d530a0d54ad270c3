package dev.ratelimit.replay.internal;

import org.jspecify.annotations.Nullable;

/**
 * One request of an access log.
 *
 * @param user null where the log has none
 * @param target the path and query, as the client spelled them
 * @param forwardedFor the quoted field after Combined's two, where NGINX's packages write X-Forwarded-For
 */
record LogLine(
        long epochNanos,
        String host,
        @Nullable String user,
        String method,
        String target,
        int status,
        @Nullable String forwardedFor) {}
