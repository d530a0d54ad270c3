package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RateLimitersTest {
    private final Rig clock = new Rig();

    @Test
    void worksWithoutSpringOnTheSystemClock() {
        RateLimiter limiter =
                RateLimiters.builder().policy("search", "2/day").build().get("search");

        assertThat(limiter.acquire("ann").remaining()).isEqualTo(1);
        assertThat(limiter.reserve(" ann ").remaining()).isZero();
        assertThat(limiter.tryAcquire("ann").admitted()).isFalse();
        assertThat(limiter.tryAcquire("bob").admitted()).isTrue();
    }

    @Test
    void refusalSaysWhoRefusedAndForHowLong() {
        RateLimiter limiter = RateLimiters.builder()
                .timeSource(clock)
                .policy("search", "1/min")
                .build()
                .get("SEARCH");
        limiter.acquire("ann");

        var refusal = (RateLimitExceededException) catchThrowable(() -> limiter.acquire("ann"));

        assertThat(refusal).hasMessage("The limit of 'search', 1/min, is used up.");
        assertThat(refusal.policies()).containsExactly("search");
        assertThat(refusal.retryAfter()).contains(Duration.ofMinutes(1));
        assertThat(refusal.overload()).isFalse();
    }

    @Test
    void zeroIsFreeNegativeIsAnErrorAndTooMuchNeverPasses() {
        RateLimiter limiter = clock.limiter("limit=5/min ban=1h");

        var refusal = (RateLimitExceededException) catchThrowable(() -> limiter.acquire("key", Long.MAX_VALUE));
        assertThat(refusal.retryAfter()).isEmpty();
        assertThat(refusal).hasMessageContaining("which is 5, so it can never pass");
        assertThatThrownBy(() -> limiter.tryAcquire("key", -1)).hasMessageContaining("negative: -1");
        assertThat(limiter.tryAcquire("key", 5).admitted()).isTrue();
        assertThat(limiter.tryAcquire("key", 0).admitted()).isTrue();
    }

    @Test
    void mistakesAreNamed() {
        RateLimiters.Builder builder = RateLimiters.builder().policy("search", "1/s");

        assertThatThrownBy(() -> builder.build().get("serach")).hasMessageContaining("Did you mean 'search'?");
        assertThatThrownBy(() -> builder.policy("a", "1/s", Algorithm.LEAKY_BUCKET, Map.of("brust", "1")))
                .hasMessageContaining("a.brust is '1', but there is no such setting. Did you mean 'burst'?");
        assertThatThrownBy(() -> builder.policy("a", "1/s", Algorithm.TOKEN_BUCKET, Map.of("plans.pro.ban", "1s")))
                .hasMessageContaining("a.plans.pro.ban is '1s', but there is no such setting");
        assertThatThrownBy(() -> builder.maxKeys(0)).hasMessageContaining("maxKeys is '0'");
        assertThatThrownBy(() -> builder.policy("a\r\nb", "1/s")).hasMessageContaining("a\\u000d\\u000ab");
        assertThatThrownBy(() -> builder.policy("Search", "2/s").build())
                .hasMessageContaining("already a policy 'search'");
    }
}
