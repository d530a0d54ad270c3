package dev.ratelimit.internal.algorithm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Rig;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Replays what NGINX, Guava and Bucket4j did. */
class RecordedTracesTest {
    @ParameterizedTest
    @CsvSource({
        "nginx-limit-req, leaky-bucket, 1, 444",
        "guava-warmup, token-bucket, 0.02, 303",
        "bucket4j-token-bucket, token-bucket, 0.002, 1200"
    })
    void everyRowAgrees(String trace, String algorithm, double toleranceMillis, int rows) throws IOException {
        List<String> lines = read(trace);
        Rig rig = new Rig();
        Map<String, RateLimiter> cases = new HashMap<>();
        for (String line : lines) {
            String[] row = line.split(",", -1);
            String settings = row[1].replace("rate=", "limit=").replace("delay=all", "nodelay=true");
            RateLimiter limiter =
                    cases.computeIfAbsent(row[0], unused -> rig.limiter("algorithm=" + algorithm + " " + settings));
            rig.atMillis(Long.parseLong(row[2]));

            Decision decision = limiter.reserve("key", Long.parseLong(row[3]));

            assertThat(decision.admitted() ? "admit" : "reject").as(line).isEqualTo(row[4]);
            if (!row[5].isEmpty()) {
                Duration wait = decision.admitted() ? decision.delay() : decision.retryAfter();
                assertThat((double) wait.toNanos() / 1e6)
                        .as(line)
                        .isCloseTo(Double.parseDouble(row[5]), within(toleranceMillis));
            }
            if (!row[6].isEmpty()) {
                assertThat(decision.remaining()).as(line).isEqualTo(Long.parseLong(row[6]));
            }
        }
        assertThat(lines).hasSize(rows);
    }

    private List<String> read(String trace) throws IOException {
        try (InputStream in = getClass().getResourceAsStream("/traces/" + trace + ".csv")) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .skip(1)
                    .toList();
        }
    }
}
