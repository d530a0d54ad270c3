package dev.ratelimit.spring.stacks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Runs the suite on each stack and store. BlockHound changes the whole JVM, so the tag gives it one of its own. */
@Tag("event-loop")
class BothStacksTest {
    @Nested
    class ServletInMemory extends HttpSuite {
        ServletInMemory() {
            super(WebApplicationType.SERVLET, "memory");
        }
    }

    @Nested
    class ServletOnRedis extends HttpSuite {
        ServletOnRedis() {
            super(WebApplicationType.SERVLET, "redis");
        }
    }

    @Nested
    class WebFluxInMemory extends HttpSuite {
        WebFluxInMemory() {
            super(WebApplicationType.REACTIVE, "memory");
        }
    }

    @Nested
    class WebFluxOnRedis extends HttpSuite {
        WebFluxOnRedis() {
            super(WebApplicationType.REACTIVE, "redis");
        }
    }

    @Test
    void theWatchSeesABlockedEventLoop() {
        assertThat(BlockingCalls.drain()).isEmpty();

        Mono.fromCallable(() -> new CompletableFuture<>()
                        .completeOnTimeout(1, 50, TimeUnit.MILLISECONDS)
                        .join())
                .subscribeOn(Schedulers.parallel())
                .block();

        assertThat(BlockingCalls.drain()).isNotEmpty();
    }
}
