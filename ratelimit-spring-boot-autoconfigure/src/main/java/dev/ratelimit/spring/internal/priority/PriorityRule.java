package dev.ratelimit.spring.internal.priority;

import dev.ratelimit.Priority;
import dev.ratelimit.internal.config.Setting;
import dev.ratelimit.internal.config.Settings;
import dev.ratelimit.internal.config.Text;
import dev.ratelimit.spring.internal.keys.Call;
import dev.ratelimit.spring.internal.keys.CallExpression;
import dev.ratelimit.spring.internal.keys.Expressions;
import dev.ratelimit.spring.internal.keys.Needs;
import dev.ratelimit.spring.internal.keys.Scope;
import dev.ratelimit.spring.internal.properties.PolicySettings;
import dev.ratelimit.spring.internal.properties.PrioritiesProperties;
import dev.ratelimit.spring.internal.request.ActuatorPaths;
import dev.ratelimit.spring.internal.request.PathScope;
import dev.ratelimit.spring.internal.request.RequestView;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The requests that configuration gives one priority. */
record PriorityRule(
        Priority priority,
        @Nullable PathScope paths,
        @Nullable CallExpression when) {

    /** Returns the rules that are set, from critical down. */
    static List<PriorityRule> parseAll(
            PrioritiesProperties properties, ActuatorPaths actuator, Expressions expressions) {
        Map<String, Settings> byName = PolicySettings.of(properties).group("priorities");
        Scope scope = Scope.withoutMethod(expressions, "a method, as priorities rank whole requests");
        List<PriorityRule> rules = new ArrayList<>();
        for (Priority priority : Priority.values()) {
            Settings settings = byName.get(Text.dashed(priority));
            if (settings != null) {
                PathScope paths = PathScope.parse(settings, actuator);
                Setting when = settings.get("when");
                if (paths != null || when != null) {
                    rules.add(new PriorityRule(priority, paths, when == null ? null : new CallExpression(when, scope)));
                }
            }
        }
        return List.copyOf(rules);
    }

    boolean matches(RequestView request, Call call) {
        return (paths == null || paths.match(request) != null)
                && (when == null
                        || Boolean.TRUE.equals(
                                when.evaluate(call, Boolean.class, "the request does not get that priority")));
    }

    Needs needs() {
        return when == null ? Needs.REQUEST : when.needs();
    }
}
