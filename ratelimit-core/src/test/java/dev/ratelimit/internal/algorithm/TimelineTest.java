package dev.ratelimit.internal.algorithm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Rig;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimelineTest {
    private final Rig rig = new Rig();

    /** Each step is the millisecond, the requests that are sent then, and how many of them pass. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            algorithm=fixed-window limit=10/s                       | 900 10 10; 1100 10 10; 1999 1 0; 2000 11 10
            algorithm=sliding-window-log limit=10/s                 | 900 10 10; 1100 10 0; 1899 1 0; 1900 11 10
            algorithm=sliding-window-counter limit=10/s             | 900 10 10; 1100 10 1; 1500 10 4; 3000 11 10
            algorithm=sliding-window-counter limit=12/6s segments=6 | 900 12 12; 6000 1 0; 6500 12 6; 7000 12 6
            limit=5/s capacity=10                                   | 0 15 10; 1000 1 1; 2000 1 1
            limit=5/s capacity=10                                   | 0 10 10; 2000 15 10
            algorithm=leaky-bucket limit=10/s burst=2 nodelay=true  | 0 5 3; 99 1 0; 100 2 1
            limit=10/s                                              | 5000 10 10; 0 1 0; 5000 1 0; 5100 2 1
            algorithm=fixed-window limit=10/s                       | 5000 6 6; 0 10 4; 5000 1 0; 6000 11 10
            algorithm=fixed-window limit=10/s max-wait=1s           | 5000 6 6; 0 10 4; 5000 1 0; 6000 11 10
            """)
    void passes(String settings, String steps) {
        RateLimiter limiter = rig.limiter(settings);
        for (String step : steps.split("; ", -1)) {
            int[] numbers =
                    Stream.of(step.split(" ", -1)).mapToInt(Integer::parseInt).toArray();
            rig.atMillis(numbers[0]);
            assertThat(Rig.passing(limiter, numbers[1])).as(step).isEqualTo(numbers[2]);
        }
    }

    @Test
    void costIsWeighed() {
        RateLimiter limiter = rig.limiter("limit=1/s capacity=5");

        assertThat(limiter.tryAcquire("key", 5).admitted()).isTrue();
        rig.atMillis(10);
        assertThat(limiter.tryAcquire("key", 3).retryAfter()).isEqualTo(Duration.ofMillis(2990));
    }

    @ParameterizedTest
    @CsvSource({"limit=5/s capacity=10, 50000000, 41, 20", "limit=5000/s, 12500, 800001, 55000"})
    void steadyOverloadPassesTheCapacityPlusTheRefill(String settings, long gapNanos, int requests, int expected) {
        RateLimiter limiter = rig.limiter(settings);
        int passed = 0;
        for (int i = 0; i < requests; i++) {
            rig.setNanos(Rig.START_NANOS + i * gapNanos);
            passed += Rig.passing(limiter, 1);
        }
        assertThat(passed).isEqualTo(expected);
    }

    @Test
    void leakyBucketSpacesItsBurst() {
        RateLimiter limiter = rig.limiter("algorithm=leaky-bucket limit=50/s burst=100");

        List<Duration> delays = Stream.generate(() -> limiter.reserve("key"))
                .limit(1000)
                .filter(Decision::admitted)
                .map(Decision::delay)
                .toList();

        assertThat(delays)
                .isEqualTo(LongStream.rangeClosed(0, 100)
                        .mapToObj(i -> Duration.ofMillis(20 * i))
                        .toList());
    }

    @ParameterizedTest
    @CsvSource({
        "2026-03-29T12:00:00+02:00, 1/day, Europe/Paris, 2026-03-30T00:00:00+02:00",
        "2026-03-29T00:00:00+01:00, 1/day, Europe/Paris, 2026-03-30T00:00:00+02:00",
        "2026-10-25T00:00:00+02:00, 1/day, europe/paris, 2026-10-26T00:00:00+01:00",
        "2026-09-05T12:00:00-04:00, 1/day, America/Santiago, 2026-09-06T01:00:00-03:00",
        "2010-11-06T23:30:00-03:30, 1/day, America/St_Johns, 2010-11-08T00:00:00-03:30",
        "2011-12-29T12:00:00-10:00, 1/day, Pacific/Apia, 2011-12-31T00:00:00+14:00",
        "2027-01-03T23:59:59+05:30, 1/week, +05:30, 2027-01-04T00:00:00+05:30",
        "2027-01-04T00:00:00Z, 1/week, UTC, 2027-01-11T00:00:00Z",
        "1970-01-01T00:00:00Z, 1/week, UTC, 1970-01-05T00:00:00Z",
        "1969-12-15T00:00:00Z, 1/month, UTC, 1970-01-01T00:00:00Z",
        "2028-02-01T00:00:00Z, 1/month, UTC, 2028-03-01T00:00:00Z",
        "2027-02-10T00:00:00Z, 1/3months, America/New York, 2027-04-01T00:00:00-04:00",
        "2027-01-01T00:10:00Z, 1/h, Asia/Kolkata, 2027-01-01T01:00:00Z"
    })
    void fixedWindowFollowsTheCalendar(String now, String limit, String zone, String end) {
        RateLimiter limiter = rig.limiter("algorithm=fixed-window limit=" + limit + " zone=" + zone);
        rig.setNanos(Rig.nanosAt(now));
        limiter.tryAcquire("key");

        assertThat(limiter.tryAcquire("key").retryAfter().toNanos()).isEqualTo(Rig.nanosAt(end) - Rig.nanosAt(now));
        rig.setNanos(Rig.nanosAt(end) - 1);
        assertThat(Rig.passing(limiter, 1)).isZero();
        rig.setNanos(Rig.nanosAt(end));
        assertThat(Rig.passing(limiter, 2)).isOne();
    }

    @Test
    void waitBeyondACenturyIsReportedAsOne() {
        RateLimiter limiter = rig.limiter("limit=1/366d capacity=10000000000000");
        limiter.tryAcquire("key", Exact.MAX_PERMITS);

        assertThat(limiter.tryAcquire("key", Exact.MAX_PERMITS).retryAfter()).isEqualTo(Duration.ofDays(36_500));
    }
}
