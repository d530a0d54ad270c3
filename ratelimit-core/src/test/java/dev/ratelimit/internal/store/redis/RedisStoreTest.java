package dev.ratelimit.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Rig;
import dev.ratelimit.internal.policy.Claim;
import dev.ratelimit.internal.policy.Policy;
import dev.ratelimit.internal.store.SharedSettings;
import dev.ratelimit.internal.store.Store;
import dev.ratelimit.internal.store.Verdict;
import dev.ratelimit.testsupport.Await;
import dev.ratelimit.testsupport.RedisServer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A healthy Redis, on its own clock. */
class RedisStoreTest {
    private static final Duration PATIENT = Duration.ofSeconds(30);
    private static final RedisServer REDIS = RedisServer.start();
    private static final Rig RIG = new Rig();
    private static final Store STORE = RedisStore.open(RedisTarget.of(REDIS.uri()), "app", PATIENT);

    @AfterAll
    static void close() {
        STORE.close();
        REDIS.close();
    }

    @Test
    void manyThreadsOnOneKeyTakeAtMostOneCallEach() throws InterruptedException {
        Policy policy = RIG.policy("limit=1000/366d algorithm=sliding-window-log");
        long callsBefore = REDIS.scriptCalls();
        LongAdder admitted = new LongAdder();
        ExecutorService threads = Executors.newFixedThreadPool(64);
        threads.invokeAll(Collections.nCopies(
                1280, Executors.callable(() -> admitted.add(ask(STORE, policy).admitted() ? 1 : 0))));
        threads.shutdown();
        assertThat(admitted.sum()).isEqualTo(1000);
        assertThat(REDIS.scriptCalls() - callsBefore).isLessThanOrEqualTo(1280);
    }

    @Test
    void callsThatQueueDuringOneTravelTogetherInBoundedBatches() {
        List<Claim> claim = List.of(Rig.claim(RIG.policy("limit=1000/366d"), "key", 1));
        long callsBefore = REDIS.scriptCalls();
        REDIS.freeze();
        var answers = Stream.generate(() -> STORE.decide(claim))
                .limit(2 + 2 * Lane.FULL_BATCH_CLAIMS)
                .toList();
        REDIS.thaw();
        assertThat(answers.stream().map(answer -> answer.join().get(0).remaining()))
                .containsExactlyElementsOf(LongStream.rangeClosed(1, answers.size())
                        .mapToObj(i -> 1000 - i)
                        .toList());
        assertThat(REDIS.scriptCalls() - callsBefore).isEqualTo(4);
    }

    @Test
    void aFloodOnOneKeyHardlyReachesRedis() {
        Policy policy = RIG.policy("limit=10/min");
        long callsBefore = REDIS.scriptCalls();
        IntStream.range(0, 200_000).forEach(i -> ask(STORE, policy));
        assertThat(REDIS.scriptCalls() - callsBefore).isLessThan(200);
    }

    @Test
    void theRequestAfterAScriptFlushWorks() {
        Policy policy = RIG.policy("limit=5/366d");
        ask(STORE, policy);
        REDIS.call("SCRIPT", "FLUSH");
        assertThat(ask(STORE, policy).remaining()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({
        "limit=2/h, 1800, 1800",
        "limit=2/h algorithm=leaky-bucket, 1800, 1800",
        "limit=2/h warm-up=1h, 5400, 5400",
        "limit=2/month algorithm=fixed-window, 0, 2678400",
        "limit=2/h algorithm=sliding-window-log, 3600, 3600",
        "limit=2/h algorithm=sliding-window-counter segments=4, 4500, 4500",
        "limit=2 algorithm=concurrency, 10, 10",
        "limit=1/h ban=1d, 86400, 86400",
        "limit=1/h ban=1d algorithm=sliding-window-log, 86400, 86400"
    })
    void everyKeyExpiresOnceItHasRecoveredAndShowsNoSecret(String settings, long leastSeconds, long mostSeconds) {
        Policy policy = RIG.policy(settings);
        long startNanos = System.nanoTime();
        for (int i = settings.contains("ban") ? 2 : 1; i > 0; i--) {
            STORE.decide(List.of(Rig.claim(policy, "sk_live_secret", 1))).join();
        }
        assertThat(REDIS.keys("*:" + policy.name() + ":*")).singleElement().satisfies(key -> {
            assertThat(key).matches("rl1:app:p\\d+:[a-z]{2}:\\{[\\w-]{22}}");
            long millis = Long.parseLong(REDIS.call("PTTL", key));
            long elapsedMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
            assertThat(millis).isBetween(Math.max(0, 1000 * leastSeconds - elapsedMillis), 1000 * mostSeconds + 1002);
        });
    }

    @Test
    void aRefusalWritesNothing() {
        Policy policy = RIG.policy("limit=1/366d count=failures");
        ask(STORE, policy);
        String key = REDIS.keys("*:" + policy.name() + ":*").get(0);
        String stored = REDIS.call("GET", key);
        assertThat(ask(STORE, policy).admitted()).isFalse();
        assertThat(REDIS.call("GET", key)).isEqualTo(stored);
    }

    @Test
    void aDeadNodesPermitsComeBackAndASlowRequestKeepsItsOwn() {
        Rig rig = new Rig();
        Policy policy = rig.policy("algorithm=concurrency limit=2");
        Store dying = new RedisStore(RedisTarget.of(REDIS.uri()), "permits", PATIENT, rig);
        Store alive = new RedisStore(RedisTarget.of(REDIS.uri()), "permits", PATIENT, rig);
        ask(dying, policy);
        ask(alive, policy);
        dying.close();

        rig.advance(HeldPermits.LIFETIME.minusSeconds(1));
        assertThat(ask(alive, policy).admitted()).isFalse();
        String key = REDIS.keys("rl1:permits:*").get(0);
        String lapse = Long.toString((Rig.START_NANOS + HeldPermits.LIFETIME.toNanos()) / 1000);
        Await.until(
                "the live permit is renewed",
                () -> REDIS.call("ZCOUNT", key, "(" + lapse, "+inf").equals("1"));
        rig.advance(Duration.ofSeconds(2));

        assertThat(ask(alive, policy))
                .extracting(Verdict::admitted, Verdict::remaining)
                .containsExactly(true, 0L);
        alive.close();
    }

    @Test
    void settingsAreSharedWithinANamespace() {
        Store other = RedisStore.open(RedisTarget.of(REDIS.uri()), "app", PATIENT);
        SharedSettings here = STORE.sharedSettings().orElseThrow();
        SharedSettings there = other.sharedSettings().orElseThrow();
        here.put(Map.of("a", "1", "ü", "{\n}")).join();
        there.remove(List.of("a")).join();
        assertThat(here.readAll().join()).isEqualTo(Map.of("ü", "{\n}"));
        here.clear().join();
        assertThat(there.readAll().join()).isEmpty();
        other.close();
        assertThat(there.readAll()).isCompletedExceptionally();
    }

    private static Verdict ask(Store store, Policy policy) {
        return store.decide(List.of(Rig.claim(policy, "key", 1))).join().get(0);
    }
}
