package dev.ratelimit.internal.algorithm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Rig;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a store relies on besides decisions: carrying state over, debts, and the size of the state. */
class RuleTest {
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final long START = Rig.START_NANOS;

    private final State state = new State();

    private static Rule rule(String settings) {
        return Rig.definition("p", settings).rule();
    }

    private Rule charged(String settings, long cost) {
        Rule rule = rule(settings);
        rule.start(state, START);
        rule.charge(state, cost);
        return rule;
    }

    @ParameterizedTest
    @CsvSource({
        "token-bucket, 10/10s, 20/40s, 2500, 16, 1000",
        "fixed-window, 10/10s, 20/40s, 2500, 14, 37500",
        "sliding-window-log, 10/10s, 20/40s, 2500, 14, 37500",
        "sliding-window-log, 10/10s, 20/2s, 2500, 20, 0",
        "sliding-window-counter, 10/10s, 20/40s, 15000, 17, 38333",
        "sliding-window-counter, 10/10s, 20/10s segments=2, 15000, 17, 11666",
        "concurrency, 10, 20, 2500, 14, 0"
    })
    void whatWasUsedCarriesOverToOtherSettings(
            String algorithm, String from, String to, long millis, long remaining, long resetMillis) {
        Rule before = charged("algorithm=" + algorithm + " limit=" + from, 6);
        Rule after = rule("algorithm=" + algorithm + " limit=" + to);
        long now = START + TimeUnit.MILLISECONDS.toNanos(millis);
        before.advance(state, now);

        after.adopt(state, before);

        assertThat(after.remaining(state, now)).isEqualTo(remaining);
        assertThat(TimeUnit.NANOSECONDS.toMillis(after.resetNanos(state, now))).isEqualTo(resetMillis);
    }

    @Test
    void anotherAlgorithmStartsAfresh() {
        Rule bucket = rule("limit=10/s");

        bucket.adopt(state, charged("algorithm=sliding-window-log limit=10/s", 6));

        assertThat(bucket.remaining(state, START)).isEqualTo(10);
        assertThat(state.series).isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "limit=10/s, 5, 0, 0.5",
        "limit=10/s, 10, 99, 1",
        "limit=10/s, 10, 1000, 0",
        "algorithm=fixed-window limit=10/s, 2, 999, 0.2",
        "algorithm=sliding-window-counter limit=10/s, 10, 1500, 0.5",
        "algorithm=concurrency limit=10, 1, 99000, 1",
        "algorithm=concurrency limit=10, 0, 0, 0",
        "limit=1/s warm-up=4s, 1, 2499, 1",
        "limit=1/s warm-up=4s, 1, 2500, 0.125",
        "limit=1/s warm-up=4s, 1, 3500, 0"
    })
    void debtIsWhatForgettingWouldForgive(String settings, long cost, long millis, double debt) {
        Rule rule = charged(settings, cost);
        long now = START + TimeUnit.MILLISECONDS.toNanos(millis);
        rule.advance(state, now);

        assertThat(rule.debt(state, now)).isEqualTo(debt);
    }

    @Test
    void windowWithAQueueMustNotBeForgotten() {
        Rule rule = charged("algorithm=fixed-window limit=10/s max-wait=1s", 10);
        rule.charge(state, 1);

        assertThat(rule.debt(state, START)).isEqualTo(1);
        assertThat(rule.debt(state, START + SECOND)).isEqualTo(0.1);
    }

    @Test
    void logMemoryFollowsTheWindowAndNotTheLimit() {
        Rule log = charged("algorithm=sliding-window-log limit=1000000000/s", 1);
        assertThat(state.series).hasSize(2);

        for (int millis = 1; millis < 20_000; millis++) {
            log.advance(state, START + TimeUnit.MILLISECONDS.toNanos(millis));
            log.charge(state, 1);
            log.charge(state, 1);
        }
        assertThat(state.series.length).isBetween(2 * 1000, 3 * 1000);

        log.advance(state, START + 30 * SECOND);
        log.charge(state, 1);
        assertThat(state.series).hasSize(2);
    }

    @Test
    void fullLogStopsGrowingAndForgetsNothing() {
        Rule log = charged("algorithm=sliding-window-log limit=2000000/s", 1);
        int requests = SlidingWindowLog.MAX_ENTRIES + 10;
        for (int nanos = 1; nanos < requests; nanos++) {
            log.advance(state, START + nanos);
            log.charge(state, 1);
        }
        assertThat(log.remaining(state, START)).isEqualTo(2_000_000 - requests);

        log.advance(state, START + SECOND + requests - 2);
        assertThat(log.remaining(state, START)).isEqualTo(2_000_000 - 11);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "fixed-window", "sliding-window-log", "sliding-window-counter"})
    void debtStopsGrowingBeforeItOverflows(String algorithm) {
        Rule rule = charged("limit=1/s algorithm=" + algorithm, 1);
        for (int i = 0; i < 5; i++) {
            rule.add(state, Exact.MAX_PERMITS);
        }
        assertThat(state.used).isEqualTo(Exact.MAX_DEBT);
    }

    @Test
    void warmUpRefundUndoesTheWaitAndTheWarmth() {
        Rule rule = charged("limit=2/s warm-up=4s", 1);
        rule.refund(state, rule.charge(state, 2), 2);

        assertThat(rule.remaining(state, START)).isZero();
        assertThat(rule.resetNanos(state, START)).isEqualTo(1_375_000_000);
        rule.charge(state, 1);
        assertThat(rule.resetNanos(state, START)).isEqualTo(2_500_000_000L);
    }

    @Test
    void warmUpRefundLeavesAWarmKeyWarm() {
        Rule rule = charged("limit=1/s warm-up=4s", 4);
        rule.refund(state, rule.charge(state, 3), 3);
        rule.charge(state, 1);

        assertThat(rule.resetNanos(state, START)).isEqualTo(7 * SECOND);
    }

    @Test
    void warmUpRefundOfAWaitThatIsOverGivesNothing() {
        Rule rule = charged("limit=1/s warm-up=4s", 4);
        long receipt = rule.charge(state, 1);
        rule.advance(state, receipt);
        assertThat(rule.remaining(state, receipt)).isOne();
        rule.charge(state, 1);

        rule.refund(state, receipt, 1);

        assertThat(rule.resetNanos(state, receipt)).isEqualTo(SECOND);
    }

    @Test
    void shorterWarmUpCoolsDownSooner() {
        Rule shorter = rule("limit=1/s warm-up=2s");
        shorter.adopt(state, charged("limit=1/s warm-up=8s", 8));
        shorter.advance(state, START + 14 * SECOND);

        assertThat(shorter.debt(state, START + 14 * SECOND)).isZero();
    }

    @Test
    void nodesShareIsRoundedDownButNeverNothing() {
        RuleSpec spec =
                rule("algorithm=leaky-bucket limit=10/s burst=20 delay=8").spec();

        assertThat(spec.dividedBy(3))
                .extracting(it -> it.limit().toString(), RuleSpec::capacity, RuleSpec::undelayed)
                .containsExactly("3/s", 7L, 2L);
        assertThat(spec.dividedBy(50))
                .extracting(it -> it.limit().toString(), RuleSpec::capacity, RuleSpec::undelayed)
                .containsExactly("1/s", 1L, 0L);
    }
}
