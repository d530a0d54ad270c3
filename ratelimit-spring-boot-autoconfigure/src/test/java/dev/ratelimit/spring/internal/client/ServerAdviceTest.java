package dev.ratelimit.spring.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpHeaders;

class ServerAdviceTest {
    private static final Instant NOW = Instant.parse("2027-01-04T00:00:00Z");

    private final HttpHeaders headers = new HttpHeaders();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            120                            |                               | 120
            ' 7 '                          |                               | 7
            Mon, 04 Jan 2027 00:00:09 GMT  |                               | 9
            Mon, 04 Jan 2027 05:00:09 GMT  | Mon, 04 Jan 2027 05:00:06 GMT | 3
            Mon Jan 04 00:00:09 2027       | yesterday                     | 9
            Sun, 03 Jan 2027 00:00:00 GMT  |                               | 0
            99999999999999999999999999     |                               | 3153600000
            Fri, 31 Dec 9999 23:59:59 GMT  |                               | 3153600000
            -5                             |                               | 0
            1e9                            |                               | 0
            soon                           |                               | 0
            ''                             |                               | 0
            """)
    void readsRetryAfter(String value, String date, long seconds) {
        headers.set("Retry-After", value);
        if (date != null) {
            headers.set("Date", date);
        }
        assertThat(Duration.ofNanos(ServerAdvice.of(headers, NOW).retryNanos())).isEqualTo(Duration.ofSeconds(seconds));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', nullValues = "none", textBlock = """
            "a";a=5;w=30                             | 5    | 0
            "a";r=0;t=30                             | 0    | 30
            "a";a=0;w=1, "b";a=412;w=30211           | 0    | 1
            "a";a=0;w=1 & "b"; w=9; a=0;pk=:YQ==:    | 0    | 9
            "x;a=0;w=9, \\";a=0;";a=3;w=2            | 3    | 0
            "a";a=0                                  | 0    | 0
            "a";a=-1;w=5                             | none | 0
            "a";a=1.5, "b";a=99999999999999999999    | none | 0
            limit=10, remaining=0, reset=5           | none | 0
            """)
    void readsTheTightestItemOfRateLimit(String lines, Long available, long seconds) {
        Stream.of(lines.split(" & ", -1)).forEach(line -> headers.add("ratelimit", line));

        assertThat(ServerAdvice.of(headers, NOW))
                .isEqualTo(new ServerAdvice(
                        0, available == null ? ServerAdvice.UNLIMITED : available, TimeUnit.SECONDS.toNanos(seconds)));
    }
}
