package dev.ratelimit.replay.internal;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Reads {@code host ident user [time] "request" status bytes}, and what follows. By hand, as it runs for each line. */
final class LineParser {
    static final String EXAMPLE = "203.0.113.7 - - [25/Dec/2026:09:30:00 +0000] \"GET /api/products HTTP/1.1\" 200 512";

    private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("d/MMM/uuuu:HH:mm:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
            .appendPattern(" XX")
            .toFormatter(Locale.ENGLISH)
            .withResolverStyle(ResolverStyle.STRICT);
    private static final int FIRST_YEAR = 1971;
    private static final int LAST_YEAR = 2150;
    private static final int QUOTES_BEFORE_FORWARDED_FOR = 4;

    /** Most lines have the time of the one before. */
    private String lastTime = "";

    private long lastEpochNanos = -1;

    /** Returns null if the line has another form, or holds no HTTP request. */
    @Nullable
    LogLine parse(String line) {
        int timeStart = line.indexOf(" [");
        int timeEnd = line.indexOf(']', timeStart + 1);
        int requestStart = timeEnd < 0 ? -1 : line.indexOf('"', timeEnd);
        int requestEnd = requestStart < 0 ? -1 : nextQuote(line, requestStart + 1);
        if (timeStart < 0 || requestEnd < 0 || !readTime(line, timeStart + 2, timeEnd)) {
            return null;
        }
        int status = status(line, skipSpaces(line, requestEnd + 1));
        int methodEnd = line.indexOf(' ', requestStart);
        String[] who = StringUtils.tokenizeToStringArray(line.substring(0, timeStart), " \t", false, true);
        if (status < 0 || methodEnd < 0 || methodEnd > requestEnd || who.length < 3) {
            return null;
        }
        int targetStart = skipSpaces(line, methodEnd);
        int protocol = line.lastIndexOf(" HTTP/", requestEnd);
        String target = line.substring(targetStart, protocol > targetStart ? protocol : requestEnd)
                .strip();
        // Apache's vhost_combined begins with the server's name and port.
        int host = who.length > 3 && who[2].equals("-") && !who[1].equals("-") ? 1 : 0;
        String user = String.join(" ", Arrays.asList(who).subList(host + 2, who.length));
        return new LogLine(
                lastEpochNanos,
                who[host],
                user.equals("-") || user.equals("\"\"") ? null : user,
                line.substring(requestStart + 1, methodEnd),
                target.startsWith("/") ? target : target.replaceFirst("^\\w+://[^/]*/?", "/"),
                status,
                forwardedFor(line, requestEnd));
    }

    private boolean readTime(String line, int start, int end) {
        if (end - start != lastTime.length() || !line.startsWith(lastTime, start)) {
            lastTime = line.substring(start, end);
            lastEpochNanos = epochNanos(lastTime);
        }
        return lastEpochNanos >= 0;
    }

    private static long epochNanos(String text) {
        try {
            OffsetDateTime time = OffsetDateTime.parse(text.replaceAll("\\s+", " "), TIME);
            boolean plausible = time.getYear() >= FIRST_YEAR && time.getYear() <= LAST_YEAR;
            return plausible ? ChronoUnit.NANOS.between(Instant.EPOCH, time.toInstant()) : -1;
        } catch (DateTimeParseException malformed) {
            return -1;
        }
    }

    private static int status(String line, int start) {
        int status = 0;
        for (int i = start; i < start + 3; i++) {
            int digit = i < line.length() ? Character.digit(line.charAt(i), 10) : -1;
            if (digit < 0) {
                return -1;
            }
            status = status * 10 + digit;
        }
        return status;
    }

    private static @Nullable String forwardedFor(String line, int requestEnd) {
        int open = requestEnd;
        for (int i = 0; i <= QUOTES_BEFORE_FORWARDED_FOR && open >= 0; i++) {
            open = nextQuote(line, open + 1);
        }
        int close = open < 0 ? -1 : nextQuote(line, open + 1);
        return close < 0 || line.startsWith("-\"", open + 1) ? null : line.substring(open + 1, close);
    }

    /** Apache and Tomcat escape a quote, and a backslash, with a backslash. */
    private static int nextQuote(String line, int from) {
        for (int quote = line.indexOf('"', from); quote >= 0; quote = line.indexOf('"', quote + 1)) {
            int backslashes = 0;
            while (quote - backslashes > from && line.charAt(quote - backslashes - 1) == '\\') {
                backslashes++;
            }
            if (backslashes % 2 == 0) {
                return quote;
            }
        }
        return -1;
    }

    private static int skipSpaces(String line, int from) {
        int next = from;
        while (next < line.length() && Character.isWhitespace(line.charAt(next))) {
            next++;
        }
        return next;
    }
}
