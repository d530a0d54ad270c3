package dev.ratelimit.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Algorithm;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiters;
import dev.ratelimit.spring.fixture.TestClock;
import dev.ratelimit.spring.internal.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.spring.internal.autoconfigure.ReactiveRateLimitAutoConfiguration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.WebFluxAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Methods that return publishers, in an application with no web layer. */
class PublisherTest {
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, RateLimitAutoConfiguration.class))
            .withUserConfiguration(Feed.class, Audit.class, TestClock.class);

    @Test
    void eachSubscriptionIsChargedAndARefusedOneNeverRuns() {
        runner.run(context -> {
            Feed feed = context.getBean(Feed.class);
            Mono<Integer> latest = feed.latest();
            assertThat(feed.calls()).isZero();

            assertThat(List.of(latest.block(), latest.block())).containsExactly(1, 2);
            assertThatThrownBy(latest::block).isInstanceOf(RateLimitExceededException.class);
            assertThat(feed.calls()).isEqualTo(2);
            assertThat(context.getBean(Audit.class).seen).containsExactly("latest", "latest");
        });
    }

    @Test
    void aFallbackAnswersARefusal() {
        runner.run(context -> assertThat(context.getBean(Feed.class)
                        .items("ann")
                        .repeat(1)
                        .collectList()
                        .block())
                .containsExactly("a", "b", "cached for ann"));
    }

    @Test
    void waitingHoldsNoThreadAndCancellingFreesAPermitOrAPlaceInTheQueue() {
        runner.run(context -> {
            Feed feed = context.getBean(Feed.class);
            Disposable holder = feed.exclusive(Mono.never()).subscribe();
            Disposable leaver = feed.exclusive(Mono.never()).subscribe();
            CompletableFuture<String> patient =
                    feed.exclusive(Mono.just("done")).toFuture();
            assertThat(feed.calls()).isOne();

            leaver.dispose();
            holder.dispose();

            assertThat(patient.get(1, TimeUnit.MINUTES)).isEqualTo("done");
            assertThatThrownBy(feed.exclusive(Mono.error(new IllegalStateException("planned")))::block)
                    .hasMessage("planned");
            assertThat(feed.calls()).isEqualTo(3);
            assertThat(context.getBean(RateLimiters.class)
                            .get("exclusive")
                            .tryAcquire("global")
                            .admitted())
                    .isTrue();
        });
    }

    @Test
    void cancellingDuringADelayGivesThePermitBack() {
        runner.run(context -> {
            Feed feed = context.getBean(Feed.class);
            feed.paced().block();
            feed.paced().subscribe().dispose();

            assertThat(context.getBean(RateLimiters.class)
                            .get("paced")
                            .reserve("global")
                            .delay())
                    .hasHours(1);
            assertThat(feed.calls()).isOne();
        });
    }

    @Test
    void onWebFluxAHandlerThatCouldBlockStopsStartUp() {
        new ReactiveWebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        WebFluxAutoConfiguration.class,
                        RateLimitAutoConfiguration.class,
                        ReactiveRateLimitAutoConfiguration.class))
                .withUserConfiguration(Blocking.class)
                .run(context ->
                        assertThat(context).getFailure().hasMessageContainingAll("Blocking.user", "Return a Mono"));
    }

    static class Feed {
        private final AtomicInteger calls = new AtomicInteger();

        int calls() {
            return calls.get();
        }

        @RateLimited("2/h")
        public Mono<Integer> latest() {
            return Mono.just(calls.incrementAndGet());
        }

        @RateLimited(limit = "1/h", key = "#user", fallback = "cached")
        public Flux<String> items(String user) {
            return Flux.just("a", "b");
        }

        Flux<String> cached(String user) {
            return Flux.just("cached for " + user);
        }

        @RateLimited(policy = "exclusive", limit = "1", algorithm = Algorithm.CONCURRENCY, maxWait = "1h")
        public Mono<String> exclusive(Mono<String> work) {
            calls.incrementAndGet();
            return work;
        }

        @RateLimited(policy = "paced", limit = "1/h", algorithm = Algorithm.LEAKY_BUCKET, burst = 5)
        public Mono<Integer> paced() {
            return Mono.just(calls.incrementAndGet());
        }
    }

    @Aspect
    static class Audit {
        final List<String> seen = new ArrayList<>();

        @Before("execution(* dev.ratelimit.spring.PublisherTest.Feed.latest())")
        void record(JoinPoint call) {
            seen.add(call.getSignature().getName());
        }
    }

    @RestController
    static class Blocking {
        @RateLimited(limit = "1/h", key = "#id")
        @GetMapping("/users/{id}")
        String user(@PathVariable String id) {
            return id;
        }
    }
}
