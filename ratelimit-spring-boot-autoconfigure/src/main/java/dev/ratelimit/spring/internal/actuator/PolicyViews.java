package dev.ratelimit.spring.internal.actuator;

import dev.ratelimit.internal.config.Text;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.Stores;
import dev.ratelimit.internal.policy.Claim;
import dev.ratelimit.internal.policy.Policy;
import dev.ratelimit.internal.policy.PolicyDefinition;
import dev.ratelimit.internal.store.Verdict;
import dev.ratelimit.internal.store.memory.Census;
import dev.ratelimit.spring.internal.policies.Catalog;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Policies and keys as plain maps, which either Jackson can write. */
final class PolicyViews {
    private static final int MOST_REFUSED_SHOWN = 20;

    private final Catalog catalog;
    private final Engine engine;
    private final Stores stores;

    PolicyViews(Catalog catalog, Engine engine) {
        this.catalog = catalog;
        this.engine = engine;
        this.stores = engine.stores();
    }

    Map<String, Object> overview() {
        Map<String, Object> policies = new LinkedHashMap<>();
        catalog.policies().all().forEach(policy -> policies.put(policy.name(), summary(policy)));
        Map<String, Object> opened = new LinkedHashMap<>();
        stores.opened().forEach((kind, store) -> opened.put(Text.dashed(kind), store.describe()));
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("enabled", catalog.enabled());
        view.put("mode", Text.dashed(catalog.policies().mode()));
        view.put("policies", policies);
        view.put("stores", opened);
        return view;
    }

    Map<String, Object> detail(Policy policy) {
        Map<String, Object> view = summary(policy);
        view.put(
                "mostRefused",
                policy.stats().refusedKeys().top(MOST_REFUSED_SHOWN).stream()
                        .map(refused -> Map.of(
                                "key", policy.keyFormat().display(refused.key()), "refusals", refused.refusals()))
                        .toList());
        return view;
    }

    static Map<String, Object> key(Claim inquiry, Verdict verdict) {
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("key", inquiry.policy().keyFormat().display(inquiry.key()));
        view.put("limit", inquiry.rule().spec().limit().toString());
        view.put("remaining", verdict.remaining());
        view.put("secondsUntilMore", verdict.resetNanos() / 1e9);
        view.put("banned", verdict.status() == Verdict.Status.BANNED);
        return view;
    }

    private Map<String, Object> summary(Policy policy) {
        PolicyDefinition definition = policy.definition();
        List<String> appliesTo = catalog.rulebook().describe(policy);
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("algorithm", Text.dashed(definition.algorithm()));
        view.put("limit", definition.rule().spec().limit().toString());
        view.put("key", catalog.rulebook().describeKey(policy));
        view.put("mode", Text.dashed(policy.mode()));
        view.put("store", Text.dashed(definition.store()));
        view.put("appliesTo", appliesTo);
        if (appliesTo.isEmpty()) {
            view.put("note", "Applies to nothing, unless code asks for it by name.");
        }
        view.put("admitted", policy.stats().admitted());
        view.put("rejected", policy.stats().rejected());
        view.putAll(engine.describeLoad(policy));
        Census census = stores.memory().census(policy);
        view.put("keys", census.keys());
        view.put("evictions", census.evictions());
        view.put("overflows", census.overflows());
        return view;
    }
}
