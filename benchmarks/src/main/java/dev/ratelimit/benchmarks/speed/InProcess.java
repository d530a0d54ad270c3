package dev.ratelimit.benchmarks.speed;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Decisions in memory. */
final class InProcess {
    private static final int ROUNDS = 5;
    private static final String OURS = "token-bucket";

    private InProcess() {}

    static void manyKeys() throws Exception {
        List<String> others = List.of("leaky-bucket", "fixed-window", "sliding-window-counter");
        List<String> subjects = Stream.concat(Stream.of(OURS, "bucket4j-caffeine"), others.stream())
                .toList();
        Rounds.printHeading();
        for (int threads : List.of(1, 2)) {
            Rounds rounds = new Rounds(
                    ROUNDS, subjects, subject -> Decisions.perSecond(subject, 100_000, Keys.ORDINARY, threads, 0));
            String work = "100,000 keys, " + threads(threads) + ", ";
            rounds.print(work + OURS, OURS, "Bucket4j behind Caffeine", "bucket4j-caffeine");
            others.forEach(algorithm -> rounds.print(work + algorithm, algorithm, "our token bucket", OURS));
        }
    }

    static void oneKey() throws Exception {
        List<String> peers = List.of("Bucket4j", "Guava", "Resilience4j");
        List<String> subjects = Stream.concat(Stream.of(OURS), peers.stream()).toList();
        Rounds.printHeading();
        for (int threads : List.of(1, 2)) {
            Rounds rounds = new Rounds(
                    ROUNDS,
                    subjects,
                    subject -> Decisions.perSecond(subject.toLowerCase(Locale.ROOT), 1, Keys.ORDINARY, threads, 0));
            peers.forEach(peer -> rounds.print("one key, " + threads(threads), OURS, peer, peer));
        }
    }

    static void scale() throws Exception {
        Rounds.printHeading();
        new Rounds(
                        ROUNDS,
                        List.of("10000000", "1000000"),
                        keys -> Decisions.perSecond(OURS, Integer.parseInt(keys), Keys.ORDINARY, 1, 0))
                .print("10 million keys", "10000000", "a million keys", "1000000");
        new Rounds(
                        ROUNDS,
                        List.of("COLLIDING", "LONG"),
                        kind -> Decisions.perSecond(OURS, 100_000, Keys.valueOf(kind), 1, 0))
                .print("100,000 keys with one `hashCode`", "COLLIDING", "other keys as long", "LONG");
    }

    private static String threads(int count) {
        return count == 1 ? "1 thread" : count + " threads";
    }
}
