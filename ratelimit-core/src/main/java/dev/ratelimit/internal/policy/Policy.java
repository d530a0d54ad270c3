package dev.ratelimit.internal.policy;

import dev.ratelimit.Priority;
import dev.ratelimit.TimeSource;
import dev.ratelimit.internal.algorithm.Rule;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A policy at run time. It keeps its identity, and so its keys' budgets, while its definition changes. */
public final class Policy {
    private final Policies owner;
    private final PolicyStats stats = new PolicyStats();
    private volatile PolicyDefinition definition;
    private volatile KeyFormat keyFormat = KeyFormat.OPAQUE;

    Policy(Policies owner, PolicyDefinition definition) {
        this.owner = owner;
        this.definition = definition;
    }

    public String name() {
        return definition.name();
    }

    public PolicyDefinition definition() {
        return definition;
    }

    public void redefine(PolicyDefinition changed) {
        definition = changed;
    }

    public KeyFormat keyFormat() {
        return keyFormat;
    }

    public void setKeyFormat(KeyFormat keyFormat) {
        this.keyFormat = keyFormat;
    }

    public PolicyStats stats() {
        return stats;
    }

    public TimeSource clock() {
        return owner.clock();
    }

    /** Returns its own mode, weakened by the application's. */
    public Mode mode() {
        return definition.mode().weakenedBy(owner.mode());
    }

    /** Returns what a request asks of this policy, or null if it is off or the plan is unlimited. */
    public @Nullable Claim claim(String key, @Nullable String plan, long cost, Priority priority) {
        return claim(key, plan, cost, priority, mode());
    }

    /** Returns a claim under a mode of the caller's choice: outbound calls ignore the application's. */
    public @Nullable Claim claim(String key, @Nullable String plan, long cost, Priority priority, Mode mode) {
        if (cost < 0) {
            throw new IllegalArgumentException("The cost for policy '" + name() + "' is negative: " + cost);
        }
        PolicyDefinition current = definition;
        Rule rule = mode == Mode.OFF ? null : current.ruleFor(plan, owner.clock());
        if (rule == null) {
            return null;
        }
        return new Claim(this, rule, fold(key), cost, rule.spec().maxWaitNanos(), priority, mode == Mode.ENFORCE);
    }

    /** Returns a claim of no cost, in any mode, by which an operator looks at a key or resets it. */
    public Claim inquiry(String operatorKey, @Nullable String plan) {
        PolicyDefinition current = definition;
        Rule rule = Objects.requireNonNullElse(current.ruleFor(plan, owner.clock()), current.rule());
        return new Claim(this, rule, fold(keyFormat.fromOperator(operatorKey)), 0, 0, Priority.CRITICAL, true);
    }

    /** Upper case first, so that letters with two lower-case forms become one. */
    private String fold(String key) {
        if (definition.overload().watchesThisNode()) {
            return "global";
        }
        return definition.ignoreCase() ? key.toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT) : key;
    }
}
