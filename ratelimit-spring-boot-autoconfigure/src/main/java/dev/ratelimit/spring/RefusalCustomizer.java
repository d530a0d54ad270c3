package dev.ratelimit.spring;

/** A bean of this type changes the response to every refused request, whichever stage refused it. */
@FunctionalInterface
public interface RefusalCustomizer {
    /** Changes the response. It runs for each request of a flood, so it should be quick and must not block. */
    void customize(Refusal refusal);
}
