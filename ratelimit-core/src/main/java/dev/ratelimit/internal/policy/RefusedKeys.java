package dev.ratelimit.internal.policy;

import dev.ratelimit.internal.config.Text;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The keys that were refused most, in bounded memory, by the method of Misra and Gries: when there is no room for a new
 * key, every count loses one. A count is never too high, and too low by at most one in {@value #TRACKED} of all
 * refusals.
 */
public final class RefusedKeys {
    private static final int TRACKED = 128;

    private final Map<String, long[]> counts = new HashMap<>();

    synchronized void record(String key) {
        String kept = Text.shortened(key);
        long[] count = counts.get(kept);
        if (count != null) {
            count[0]++;
        } else if (counts.size() < TRACKED) {
            counts.put(kept, new long[] {1});
        } else {
            counts.values().removeIf(other -> --other[0] == 0);
        }
    }

    /** Returns the keys as they are, unmasked, with the most refused first. */
    public synchronized List<RefusedKey> top(int most) {
        return counts.entrySet().stream()
                .map(entry -> new RefusedKey(entry.getKey(), entry.getValue()[0]))
                .sorted(Comparator.comparingLong(RefusedKey::refusals)
                        .reversed()
                        .thenComparing(RefusedKey::key))
                .limit(most)
                .toList();
    }

    synchronized void clear() {
        counts.clear();
    }

    public record RefusedKey(String key, long refusals) {}
}
