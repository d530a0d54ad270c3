package dev.ratelimit.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Rig;
import dev.ratelimit.internal.algorithm.Rule;
import dev.ratelimit.internal.policy.Claim;
import dev.ratelimit.internal.policy.Policy;
import dev.ratelimit.internal.store.Verdict.Status;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a store does that has every algorithm, and bans. */
public abstract class FullStoreContract extends StoreContract {
    @Override
    protected List<String> algorithms() {
        return List.of("token-bucket", "leaky-bucket", "fixed-window", "sliding-window-log", "sliding-window-counter");
    }

    @Override
    protected List<Trace> traces() {
        return List.of(
                super.traces().get(0),
                new Trace("nginx-limit-req", "leaky-bucket", 1),
                new Trace("guava-warmup", "token-bucket", 0.02));
    }

    @ParameterizedTest
    @MethodSource("algorithms")
    void aBanOutlastsTheWindowUntilItEndsOrIsLifted(String algorithm) {
        Policy policy = rig.policy("algorithm=" + algorithm + " limit=1/s ban=1h");
        ask(policy, 1);
        assertThat(ask(policy, 1)).isEqualTo(Verdict.refused(Status.REFUSED, TimeUnit.HOURS.toNanos(1)));
        rig.advance(Duration.ofMinutes(59));
        assertThat(ask(policy, 1)).isEqualTo(Verdict.refused(Status.BANNED, TimeUnit.MINUTES.toNanos(1)));
        rig.advance(Duration.ofMinutes(1));
        assertThat(ask(policy, 1).admitted()).isTrue();
        ask(policy, 1);
        store.reset(policy.inquiry("key", null)).join();
        assertThat(ask(policy, 1).admitted()).isTrue();
    }

    @Test
    void aBanStartsEvenIfAnotherClaimIsRefusedFirst() {
        Claim first = Rig.claim(rig.policy("limit=1/h"), "other", 1);
        Claim second = Rig.claim(rig.policy("limit=1/h ban=1d"), "key", 1);
        decide(first, second);
        decide(first, second);
        assertThat(decide(second).get(0).status()).isEqualTo(Status.BANNED);
    }

    @Test
    void aConcurrencyPermitIsHeldUntilItIsReleased() {
        Policy policy = rig.policy("algorithm=concurrency limit=3");
        Claim two = Rig.claim(policy, "key", 2);
        Verdict held = decide(two).get(0);
        assertThat(decide(two).get(0).status()).isEqualTo(Status.REFUSED);
        assertThat(ask(policy, 1).remaining()).isZero();
        store.adjust(two, held, -2).join();
        assertThat(ask(policy, 0).remaining()).isEqualTo(2);
    }

    @Test
    void aChangeOfAlgorithmStartsAfresh() {
        Claim claim = Rig.claim(rig.policy("limit=2/h"), "key", 2);
        for (String algorithm : algorithms()) {
            assertThat(decide(claim.with(policy(algorithm, 2).definition().rule(), 2))
                            .get(0)
                            .admitted())
                    .as(algorithm)
                    .isTrue();
        }
        Rule concurrency =
                rig.policy("algorithm=concurrency limit=2").definition().rule();
        assertThat(decide(claim.with(concurrency, 2)).get(0).admitted()).isTrue();
    }
}
