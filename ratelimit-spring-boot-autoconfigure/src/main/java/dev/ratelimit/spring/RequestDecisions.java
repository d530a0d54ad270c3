package dev.ratelimit.spring;

import dev.ratelimit.Decision;

/**
 * The decisions on the current request. Declare it as a parameter of a handler method, or read the request attribute
 * that has this interface's full name.
 */
public interface RequestDecisions {
    /**
     * Returns a policy's decision, on which the true cost can be settled. Where the policy did not apply to this
     * request, the decision is admitted and settling it does nothing.
     *
     * @throws IllegalArgumentException if there is no such policy
     */
    Decision get(String policy);
}
