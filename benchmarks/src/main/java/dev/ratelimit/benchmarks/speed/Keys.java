package dev.ratelimit.benchmarks.speed;

/** Kinds of keys, by number. */
public enum Keys {
    /** Such as user-1234. */
    ORDINARY,
    /** 34 characters, with one {@code String.hashCode} for all, since "Aa" and "BB" have the same. */
    COLLIDING,
    /** As long as the colliding ones, with different hash codes. */
    LONG;

    private static final int BITS = 17;

    String key(int number) {
        if (this == ORDINARY) {
            return "user-" + number;
        }
        StringBuilder key = new StringBuilder();
        for (int bit = 0; bit < BITS; bit++) {
            key.append((number >> bit & 1) == 0 ? "Aa" : this == COLLIDING ? "BB" : "Cd");
        }
        return key.toString();
    }
}
