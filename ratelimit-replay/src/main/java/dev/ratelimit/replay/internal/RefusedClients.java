package dev.ratelimit.replay.internal;

import dev.ratelimit.internal.config.Text;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Who was refused, how often and when. When it is full, it forgets the half that was refused least. */
final class RefusedClients {
    private static final int MOST_KEPT = 40_000;
    private static final Comparator<Refusals> MOST_FIRST =
            Comparator.comparingLong((Refusals each) -> -each.count).thenComparing(each -> each.client);

    private final Map<String, Refusals> byClient = new HashMap<>();

    void add(String client, long epochNanos) {
        if (byClient.size() >= MOST_KEPT) {
            byClient.values().stream()
                    .sorted(MOST_FIRST)
                    .skip(MOST_KEPT / 2)
                    .toList()
                    .forEach(least -> byClient.remove(least.client));
        }
        Refusals refusals = byClient.computeIfAbsent(Text.shortened(client), kept -> new Refusals(kept, epochNanos));
        refusals.count++;
        refusals.lastNanos = epochNanos;
    }

    List<Report.RefusedClient> top(int most, UnaryOperator<String> display) {
        return byClient.values().stream()
                .sorted(MOST_FIRST)
                .limit(most)
                .map(each -> new Report.RefusedClient(
                        display.apply(each.client),
                        each.count,
                        Report.time(each.firstNanos),
                        Report.time(each.lastNanos)))
                .toList();
    }

    private static final class Refusals {
        final String client;
        final long firstNanos;
        long lastNanos;
        long count;

        Refusals(String client, long firstNanos) {
            this.client = client;
            this.firstNanos = firstNanos;
        }
    }
}
