package dev.ratelimit.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Rig;
import dev.ratelimit.internal.policy.Claim;
import dev.ratelimit.internal.policy.Policy;
import dev.ratelimit.internal.store.FullStoreContract;
import dev.ratelimit.internal.store.Store;
import dev.ratelimit.internal.store.Verdict;
import dev.ratelimit.internal.store.guard.KeyNames;
import dev.ratelimit.testsupport.Await;
import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisServer;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class ClusterContractTest extends FullStoreContract {
    private final RedisCluster cluster = RedisCluster.start();

    @Override
    protected Store open() {
        return new RedisStore(RedisTarget.cluster(cluster.nodes().get(0).uri()), "{contract}", PATIENT, rig);
    }

    @AfterAll
    void stopCluster() {
        cluster.close();
    }

    @Test
    void keysWithBracesSpreadOverThePrimariesAndOneClientTakesOneCall() {
        Policy first = rig.policy("limit=5/h");
        Policy second = rig.policy("limit=5/h algorithm=sliding-window-log");
        long callsBefore = scriptCalls();
        for (int i = 0; i < 90; i++) {
            String key = "{same}" + i;
            assertThat(decide(Rig.claim(first, key, 1), Rig.claim(second, key, 1)))
                    .extracting(Verdict::remaining)
                    .containsExactly(4L, 4L);
        }
        assertThat(scriptCalls() - callsBefore).isBetween(90L, 92L);
        assertThat(cluster.nodes())
                .allSatisfy(node ->
                        assertThat(node.keys("*:" + first.name() + ":*")).hasSizeGreaterThan(15));
    }

    @Test
    void aSlotThatHasMovedIsFollowed() {
        Policy policy = rig.policy("limit=5/h");
        Claim claim = Rig.claim(policy, "moving", 1);
        decide(claim);
        String name = new KeyNames("{contract}").of(claim);
        String slot = Integer.toString(SlotHash.getSlot(name));
        RedisServer from = cluster.nodes().stream()
                .filter(node -> node.keys("*").contains(name))
                .findAny()
                .orElseThrow();
        RedisServer to = cluster.nodes().get((cluster.nodes().indexOf(from) + 1) % 3);
        to.call("CLUSTER", "SETSLOT", slot, "IMPORTING", from.call("CLUSTER", "MYID"));
        from.call("CLUSTER", "SETSLOT", slot, "MIGRATING", to.call("CLUSTER", "MYID"));
        from.call("CLUSTER", "GETKEYSINSLOT", slot, "100")
                .lines()
                .forEach(key -> from.call("MIGRATE", RedisServer.HOST, Integer.toString(to.port()), key, "0", "5000"));
        Stream.concat(Stream.of(to), cluster.nodes().stream())
                .forEach(node -> node.call("CLUSTER", "SETSLOT", slot, "NODE", to.call("CLUSTER", "MYID")));

        assertThat(decide(claim).get(0).remaining()).isEqualTo(3);
        assertThat(to.keys("*")).contains(name);
    }

    @Test
    void onePrimaryThatHangsOpensTheBreakerThoughTheOthersAnswer() {
        Store impatient =
                RedisStore.open(RedisTarget.cluster(cluster.nodes().get(0).uri()), "hang", Duration.ofMillis(200));
        Policy policy = rig.policy("limit=1000/s");
        AtomicInteger keys = new AtomicInteger();
        BooleanSupplier answers = () -> impatient
                .decide(List.of(Rig.claim(policy, "k" + keys.incrementAndGet(), 1)))
                .handle((verdicts, failure) -> failure == null)
                .join();
        cluster.nodes().get(1).freeze();
        try {
            Await.until(
                    "the breaker opens",
                    () -> !answers.getAsBoolean()
                            && impatient.describe().get("state").equals("down"));
            assertThat(keys.get()).isLessThan(30);
            cluster.nodes().get(1).thaw();
            Await.until("every primary answers", () -> IntStream.range(0, 20).allMatch(i -> answers.getAsBoolean()));
        } finally {
            cluster.nodes().get(1).thaw();
            impatient.close();
        }
    }

    private long scriptCalls() {
        return cluster.nodes().stream().mapToLong(RedisServer::scriptCalls).sum();
    }
}
