package dev.ratelimit.spring.internal.aop;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.internal.engine.Ending;
import dev.ratelimit.internal.engine.Outcome;
import dev.ratelimit.internal.policy.Claim;
import dev.ratelimit.spring.internal.annotation.FallbackMethod;
import dev.ratelimit.spring.internal.http.LimitedRequest;
import dev.ratelimit.spring.internal.keys.Call;
import dev.ratelimit.spring.internal.policies.Stage;
import dev.ratelimit.spring.internal.policies.Use;
import java.util.List;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * One call of a limited method, from its claims to its end.
 *
 * @param request the request that makes the call, if any
 */
public record LimitedCall(
        MethodInvocation invocation,
        List<Use> uses,
        @Nullable LimitedRequest request) {
    public List<Claim> claims(Call call) {
        List<Claim> claims = Use.claims(uses, call);
        return request != null && isHandler() ? request.unpaid(claims) : claims;
    }

    /** Enters the outcome in the request's ledger. */
    public void record(Outcome outcome) {
        if (request != null && isHandler()) {
            request.own(outcome);
        } else if (request != null) {
            request.report(outcome);
        }
    }

    /** Ends the call's own charges. */
    public void finish(Outcome outcome, Ending ending) {
        if (!endsWithRequest()) {
            outcome.finish(ending);
        }
    }

    /** A handler's charges are the request's. */
    boolean endsWithRequest() {
        return request != null && isHandler();
    }

    /** Answers with the fallback of a policy that refused, or else throws. */
    public @Nullable Object refuse(Outcome outcome) throws Throwable {
        RateLimitExceededException reason = outcome.toException();
        for (Use use : uses) {
            FallbackMethod fallback = use.placement().fallback();
            if (fallback != null && reason.policies().contains(use.policy().name())) {
                return fallback.invoke(invocation.getThis(), invocation.getArguments(), reason);
            }
        }
        throw reason;
    }

    private boolean isHandler() {
        return uses.get(0).placement().stage() == Stage.HANDLER_CALL;
    }
}
