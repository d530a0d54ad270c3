package dev.ratelimit.spring.overload;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Priority;
import dev.ratelimit.internal.engine.Charge;
import dev.ratelimit.spring.Prioritized;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.RequestDecisions;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.ObjectPostProcessor;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.header.HeaderWriterFilter;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/** Work that ends in every way, under a permit from every stage; and work of every priority. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import({OverloadApplication.Endings.class, OverloadApplication.Backend.class, OverloadApplication.Ranked.class})
class OverloadApplication {
    @Bean
    SecurityFilterChain security(HttpSecurity http) throws Exception {
        return http.csrf(csrf -> csrf.disable())
                .httpBasic(Customizer.withDefaults())
                .headers(headers -> headers.addObjectPostProcessor(new HeadersFirst()))
                .build();
    }

    /** By default Spring Security sets its headers on the way out, which races with a streamed body's own thread. */
    private static final class HeadersFirst implements ObjectPostProcessor<HeaderWriterFilter> {
        @Override
        public <F extends HeaderWriterFilter> F postProcess(F filter) {
            filter.setShouldWriteHeadersEagerly(true);
            return filter;
        }
    }

    static class Backend {
        @RateLimited(policy = "bean")
        public CompletableFuture<String> later(boolean fails) {
            return CompletableFuture.supplyAsync(
                    () -> {
                        if (fails) {
                            throw new IllegalStateException("planned");
                        }
                        return "done";
                    },
                    CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS, Runnable::run));
        }

        @RateLimited(policy = "bean")
        public String fail() {
            throw new IllegalStateException("planned");
        }

        @RateLimited(limit = "1", algorithm = Algorithm.CONCURRENCY, cost = "#cost")
        public String costing(int cost) {
            return "done";
        }
    }

    @RestController
    @RequestMapping("/end")
    @RateLimited(policy = "handler")
    @RateLimited(policy = "aspect", key = "#p0")
    static class Endings {
        final AtomicInteger entered = new AtomicInteger();
        private final Queue<SseEmitter> subscribers = new ConcurrentLinkedQueue<>();
        private final Backend backend;

        Endings(Backend backend) {
            this.backend = backend;
        }

        int entered() {
            return entered.get();
        }

        /** Only a write tells a server that its client has gone. */
        void sendHeartbeats() {
            subscribers.removeIf(subscriber -> {
                try {
                    subscriber.send("beat");
                    return false;
                } catch (IOException | IllegalStateException gone) {
                    return true;
                }
            });
        }

        @SuppressWarnings("FutureReturnValueIgnored") // Spring MVC takes the futures.
        @GetMapping("/{how}")
        Object end(@PathVariable String how, HttpServletRequest request, HttpServletResponse response) {
            entered.incrementAndGet();
            return switch (how) {
                case "returns" -> "done";
                case "throws" -> backend.fail();
                case "throws-error" -> throw new AssertionError("planned");
                case "sends-error" -> throw new ResponseStatusException(HttpStatus.NOT_FOUND);
                case "refused-later" -> backend.costing(2);
                case "future" -> backend.later(false);
                case "future-fails" -> backend.later(true);
                case "future-at-once" -> CompletableFuture.completedFuture("done");
                case "async-twice" -> (Callable<Object>) () -> backend.later(false);
                case "times-out" -> new DeferredResult<>(1L);
                case "streams" -> (StreamingResponseBody) out -> out.write(new byte[100]);
                case "stream-fails" ->
                    (StreamingResponseBody) out -> {
                        throw new IOException("planned");
                    };
                case "streams-for-ever" ->
                    (StreamingResponseBody) out -> {
                        while (true) {
                            out.write(new byte[8192]);
                            out.flush();
                        }
                    };
                case "events-for-ever" -> subscribe();
                default -> completeByHand(request.startAsync(request, response));
            };
        }

        private SseEmitter subscribe() {
            SseEmitter subscriber = new SseEmitter(-1L);
            subscribers.add(subscriber);
            return subscriber;
        }

        private static Object completeByHand(AsyncContext async) {
            async.start(async::complete);
            return null;
        }
    }

    @RestController
    @RequestMapping("/ranked")
    static class Ranked {
        @RequestMapping("/{any}")
        String any(RequestDecisions decisions) {
            return ((Charge) decisions.get("ranked")).claim().priority().name();
        }

        @Prioritized(Priority.LOW)
        @PostMapping("/checkout-report")
        String annotated(RequestDecisions decisions) {
            return any(decisions);
        }

        @RateLimited(policy = "queued")
        @GetMapping("/queued")
        String queued() {
            return "done";
        }
    }
}
