package dev.ratelimit.spring.internal.keys;

/** What a source reads, which decides the earliest stage that can evaluate it. */
public enum Needs {
    REQUEST,
    /** The principal, or a bean that might read it. */
    AUTHENTICATION,
    ARGUMENTS;

    public Needs and(Needs other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
