package dev.ratelimit.spring;

import java.time.Duration;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;

/**
 * The bean that makes an HTTP client keep to policies, and to what the server says of its own limits.
 *
 * <pre>{@code
 * RestClient bank = builder.requestInterceptor(limits.using("bank-quota", "bank-pace").interceptor()).build();
 * }</pre>
 *
 * <p>A call waits as long as the policies' {@code max-wait} allows, honours {@code Retry-After} and {@code RateLimit},
 * and is repeated only after a 429. One that cannot be sent in time fails with {@link OutboundLimitException}.
 */
public interface OutboundLimits {
    /**
     * Starts on limits for one client. With no policy, it only follows the server's fields.
     *
     * @throws IllegalArgumentException if a policy does not exist, or has a setting that reads an incoming request
     */
    Builder using(String... policies);

    /** The limits of one client. Immutable. */
    interface Builder {
        /** Sets how often a call may be sent, the first time included; 4 unless set. */
        Builder maxAttempts(int attempts);

        /** Sets how long after its start a call may still be sent or sent again; 30 seconds unless set. */
        Builder maxTime(Duration time);

        /**
         * Returns an interceptor for {@code RestClient} or {@code RestTemplate}, which waits on the calling thread. Add
         * it last: on a retry, Spring 6 skips the interceptors that follow it.
         */
        ClientHttpRequestInterceptor interceptor();

        /** Returns a filter for {@code WebClient}, which waits on no thread. It needs spring-webflux. */
        ExchangeFilterFunction exchangeFilter();
    }
}
