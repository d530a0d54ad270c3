package dev.ratelimit.internal.algorithm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Rig;
import io.github.bucket4j.ConsumptionProbe;
import io.github.bucket4j.TimeMeter;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;

class OraclePropertiesTest {
    @Property(seed = "2", tries = 300)
    void tokenBucketIsBucket4js(
            @ForAll @LongRange(min = 1, max = 100_000) long permits,
            @ForAll @LongRange(min = 1, max = 3_600_000) long millis,
            @ForAll @LongRange(min = 1, max = 100_000) long capacity,
            @ForAll @Size(60) List<@IntRange(max = 9999) Integer> steps) {
        Rig rig = new Rig();
        RateLimiter ours = rig.limiter("limit=" + permits + "/" + millis + "ms capacity=" + capacity);
        io.github.bucket4j.Bucket theirs = io.github.bucket4j.Bucket.builder()
                .addLimit(limit -> limit.capacity(capacity).refillGreedy(permits, Duration.ofMillis(millis)))
                .withCustomTimePrecision(new TimeMeter() {
                    @Override
                    public long currentTimeNanos() {
                        return rig.epochNanos();
                    }

                    @Override
                    public boolean isWallClockBased() {
                        return true;
                    }
                })
                .build();
        for (int step : steps) {
            long cost = 1 + (capacity - 1) * (step % 100) / 99;
            rig.advance(Duration.ofMillis(millis)
                    .multipliedBy(step / 100 * capacity)
                    .dividedBy(150 * permits + 1_000));

            Decision decision = ours.tryAcquire("key", cost);

            ConsumptionProbe probe = theirs.tryConsumeAndReturnRemaining(cost);
            assertThat(decision.admitted()).isEqualTo(probe.isConsumed());
            assertThat(decision.remaining()).isEqualTo(probe.getRemainingTokens());
            assertThat(decision.retryAfter().toNanos()).isCloseTo(probe.getNanosToWaitForRefill(), within(1L));
        }
    }

    /** The model counts stored permits as Guava does, and prices them one by one at their middle. */
    @Property(seed = "3", tries = 200)
    void warmUpPaysForEachStoredPermit(
            @ForAll @IntRange(min = 1, max = 20) int halfOfStored,
            @ForAll @IntRange(min = 1, max = 5000) int intervalMillis,
            @ForAll @Size(40) List<@IntRange(max = 99) Integer> steps) {
        Rig rig = new Rig();
        int mostStored = 2 * halfOfStored;
        RateLimiter limiter = rig.limiter(
                "limit=1/" + intervalMillis + "ms max-wait=1d warm-up=" + mostStored * intervalMillis + "ms");
        int stored = mostStored;
        double owedIntervals = 0;
        for (int step : steps) {
            int cost = 1 + step % 4;
            if (step >= 70) {
                rig.advance(Duration.ofNanos(Math.round((owedIntervals + step - 70) * intervalMillis * 1e6)));
                stored = Math.min(mostStored, stored + step - 70);
                owedIntervals = 0;
            }

            Duration delay = limiter.reserve("key", cost).delay();

            assertThat((double) delay.toNanos()).isCloseTo(owedIntervals * intervalMillis * 1e6, within(100.0));
            for (int permit = 0; permit < cost; permit++) {
                owedIntervals += 1 + 2 * Math.max(0, stored - 0.5 - halfOfStored) / halfOfStored;
                stored = Math.max(0, stored - 1);
            }
        }
    }

    @Property(seed = "4", tries = 5000)
    void divisionIsExact(
            @ForAll @LongRange(max = 1L << 62) long a,
            @ForAll @LongRange(max = Exact.MAX_DEBT) long b,
            @ForAll @LongRange(max = 1L << 55) long plus,
            @ForAll @LongRange(min = 1, max = 1L << 55) long divisor) {
        BigInteger quotient = BigInteger.valueOf(a)
                .multiply(BigInteger.valueOf(b))
                .add(BigInteger.valueOf(plus))
                .divide(BigInteger.valueOf(divisor));

        assertThat(Exact.floorDiv(a, b, plus, divisor))
                .isEqualTo(quotient.min(BigInteger.valueOf(Exact.NEVER_NANOS)).longValueExact());
    }
}
