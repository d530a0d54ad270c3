package dev.ratelimit.spring.internal.client;

import dev.ratelimit.internal.algorithm.Exact;
import java.time.Instant;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;

/**
 * What a response says of the server's limits. A field that is malformed says nothing.
 *
 * @param retryNanos from {@code Retry-After}; 0 if there is none
 * @param available the least that any item of {@code RateLimit} has left; {@link #UNLIMITED} if there is none
 * @param refillNanos the wait until no item is empty; 0 if none is
 */
record ServerAdvice(long retryNanos, long available, long refillNanos) {
    static final long UNLIMITED = Long.MAX_VALUE;

    private static final Pattern SECONDS = Pattern.compile("\\d+");
    private static final Pattern QUOTED = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"");

    /** Drafts 12 and 11 name the same two parameters differently. */
    private static final Pattern AVAILABLE = Pattern.compile(";\\s*[ar]=(\\d{1,15})\\s*(?:;|$)");

    private static final Pattern WINDOW = Pattern.compile(";\\s*[wt]=(\\d{1,15})\\s*(?:;|$)");

    /** A date is counted from the response's own, since the two clocks may differ, or else from now. */
    static ServerAdvice of(HttpHeaders headers, Instant now) {
        StringJoiner items = new StringJoiner(",");
        headers.forEach((name, lines) -> {
            if (name.equalsIgnoreCase("RateLimit")) {
                lines.forEach(items::add);
            }
        });
        long least = UNLIMITED;
        long refillNanos = 0;
        for (String item : QUOTED.matcher(items.toString()).replaceAll("").split(",", -1)) {
            long available = parameter(AVAILABLE, item, UNLIMITED);
            least = Math.min(least, available);
            if (available == 0) {
                refillNanos = Math.max(refillNanos, bounded(TimeUnit.SECONDS.toNanos(parameter(WINDOW, item, 0))));
            }
        }
        return new ServerAdvice(bounded(retryNanos(headers, now)), least, refillNanos);
    }

    private static long parameter(Pattern parameter, String item, long otherwise) {
        Matcher found = parameter.matcher(item);
        return found.find() ? Long.parseLong(found.group(1)) : otherwise;
    }

    private static long retryNanos(HttpHeaders headers, Instant now) {
        String value = Objects.requireNonNullElse(headers.getFirst(HttpHeaders.RETRY_AFTER), "")
                .strip();
        if (SECONDS.matcher(value).matches()) {
            // Through a double, which takes any number of digits.
            return TimeUnit.SECONDS.toNanos((long) Double.parseDouble(value));
        }
        long untilMillis = date(headers, HttpHeaders.RETRY_AFTER);
        if (untilMillis < 0) {
            return 0;
        }
        long sentMillis = date(headers, HttpHeaders.DATE);
        return TimeUnit.MILLISECONDS.toNanos(untilMillis - (sentMillis < 0 ? now.toEpochMilli() : sentMillis));
    }

    private static long date(HttpHeaders headers, String name) {
        try {
            return headers.getFirstDate(name);
        } catch (IllegalArgumentException | ArithmeticException malformed) {
            return -1;
        }
    }

    private static long bounded(long nanos) {
        return Math.max(0, Math.min(Exact.NEVER_NANOS, nanos));
    }
}
