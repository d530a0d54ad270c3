package dev.ratelimit.replay.internal;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Priority;
import dev.ratelimit.internal.config.Settings;
import dev.ratelimit.internal.engine.Ending;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.Outcome;
import dev.ratelimit.internal.engine.Stores;
import dev.ratelimit.internal.policy.Claim;
import dev.ratelimit.internal.policy.Policies;
import dev.ratelimit.internal.policy.Policy;
import dev.ratelimit.internal.policy.PolicyDefinition;
import dev.ratelimit.internal.store.memory.Census;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.spring.internal.keys.Expressions;
import dev.ratelimit.spring.internal.keys.Needs;
import dev.ratelimit.spring.internal.keys.Scope;
import dev.ratelimit.spring.internal.keys.SourceKeyFormat;
import dev.ratelimit.spring.internal.keys.Terms;
import dev.ratelimit.spring.internal.policies.Placement;
import dev.ratelimit.spring.internal.policies.Prioritizer;
import dev.ratelimit.spring.internal.policies.Use;
import dev.ratelimit.spring.internal.request.ActuatorPaths;
import dev.ratelimit.spring.internal.request.PathScope;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.support.StaticListableBeanFactory;

/** Some policies, enforced together by the real engine, in memory and on the log's clock. */
final class Simulation {
    static final Scope NO_APPLICATION =
            Scope.withoutMethod(new Expressions(new StaticListableBeanFactory(), null), "a log");

    /** A replay tells what enforcing would do, so a dry run's policy is enforced too. */
    private static final Settings ENFORCED_IN_MEMORY = Settings.of("", Map.of("mode", "enforce", "store", "memory"));

    private final List<Use> uses = new ArrayList<>();
    private final Engine engine;
    private final long cost;
    private long nowNanos;

    /** The cost is that of requests which are played by their key. */
    Simulation(Application application, Map<String, Settings> settingsByName, long cost) {
        this.cost = cost;
        Policies policies = new Policies(() -> nowNanos);
        this.engine = new Engine(
                new Stores(new MemoryStore(
                        policies.clock(), application.properties().memory().maxKeys())),
                1);
        ActuatorPaths actuator = new ActuatorPaths(application.environment());
        settingsByName.forEach((name, configured) -> {
            Settings settings = configured.overriddenBy(ENFORCED_IN_MEMORY).withDefault("key", "ip");
            Policy policy = policies.add(PolicyDefinition.parse(name, settings));
            PathScope paths = PathScope.parse(settings, actuator);
            if (paths == null) {
                throw requireNonNull(settings.get("paths"))
                        .invalid("which lists no path", "Write one such as /api/**.");
            }
            Terms terms =
                    Terms.parse(settings, requireNonNull(settings.get("key")), NO_APPLICATION, policy.definition());
            policy.setKeyFormat(new SourceKeyFormat(
                    terms.key(), true, application.requests().addresses()));
            uses.add(new Use(policy, Placement.onPaths(paths, terms, Needs.REQUEST), Prioritizer.NONE));
        });
    }

    List<Use> uses() {
        return uses;
    }

    Outcome play(LoggedRequest request, long epochNanos) {
        nowNanos = epochNanos;
        return decide(Use.pathClaims(uses, request), request.line().status());
    }

    /** Plays a request whose key is known, under the only policy. */
    Outcome play(String key, int status, long epochNanos) {
        nowNanos = epochNanos;
        Claim claim = uses.get(0).policy().claim(key, null, cost, Priority.NORMAL);
        return decide(claim == null ? List.of() : List.of(claim), status);
    }

    Census census(Policy policy) {
        return engine.stores().memory().census(policy);
    }

    private Outcome decide(List<Claim> claims, int status) {
        if (claims.isEmpty()) {
            return Outcome.NOTHING_CLAIMED;
        }
        Outcome outcome = engine.decide(claims).join();
        outcome.finish(Ending.ofStatus(status));
        return outcome;
    }
}
