package dev.ratelimit.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;

import dev.ratelimit.Algorithm;
import dev.ratelimit.RateLimiters;
import dev.ratelimit.spring.RateLimited;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.test.autoconfigure.web.servlet.AutoConfigureMockMvc;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** There is no Redis here, and no controller for the last policy. */
@WebMvcTest(
        properties = {
            "ratelimit.policies.by-path.paths=/path",
            "ratelimit.policies.by-path.limit=2/h",
            "ratelimit.policies.by-path.store=redis",
            "ratelimit.policies.other-controller-list.mode=dry-run"
        })
@AutoConfigureRateLimits
class AutoConfigureRateLimitsTest {
    @RepeatedTest(2)
    void eachTestStartsAfresh(@Autowired MockMvc mvc, @Autowired ManualClock clock) throws Exception {
        assertThat(clock.epochNanos()).isEqualTo(new ManualClock().epochNanos());
        for (String path : List.of("/path", "/annotation", "/argument?name=a")) {
            assertThat(statuses(mvc, path)).containsExactly(200, 200, 429);
            clock.advance(Duration.ofMinutes(30));
            assertThat(statuses(mvc, path)).containsExactly(200, 429, 429);
        }
    }

    @Nested
    @AutoConfigureRateLimits(enabled = false)
    class TurnedOff {
        @Test
        void nothingIsLimited(@Autowired MockMvc mvc, @Autowired RateLimiters limiters) throws Exception {
            for (String path : List.of("/path", "/annotation", "/argument?name=a")) {
                assertThat(statuses(mvc, path)).containsOnly(200);
            }
            assertThat(limiters.get("by-path").tryAcquire("key", 3).admitted()).isTrue();
        }
    }

    @Nested
    @AutoConfigureMockMvc(addFilters = false)
    class WithoutFilters {
        @Test
        void annotationsStillLimitAndPermitsComeBack(@Autowired MockMvc mvc) throws Exception {
            assertThat(statuses(mvc, "/annotation")).containsExactly(200, 200, 429);
            assertThat(statuses(mvc, "/one-at-once")).containsOnly(200);
        }
    }

    private static List<Integer> statuses(MockMvc mvc, String path) throws Exception {
        List<Integer> statuses = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            statuses.add(mvc.perform(get(path)).andReturn().getResponse().getStatus());
        }
        return statuses;
    }

    @SpringBootConfiguration
    @Import(Endpoints.class)
    static class Application {}

    @RestController
    static class Endpoints {
        @GetMapping("/path")
        void path() {}

        @RateLimited("2/h")
        @GetMapping("/annotation")
        void annotation() {}

        @RateLimited(limit = "2/h", key = "#name")
        @GetMapping("/argument")
        void argument(@RequestParam String name) {}

        @RateLimited(limit = "1", algorithm = Algorithm.CONCURRENCY)
        @GetMapping("/one-at-once")
        void oneAtOnce() {}
    }
}
