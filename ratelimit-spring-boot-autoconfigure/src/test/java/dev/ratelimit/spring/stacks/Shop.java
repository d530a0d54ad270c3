package dev.ratelimit.spring.stacks;

import dev.ratelimit.Algorithm;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.RequestDecisions;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.context.annotation.Import;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One application's controllers and policies, which know neither web stack. */
@Import({Shop.Pages.class, Shop.OwnHandler.class, Shop.CatchAll.class, Shop.Stock.class})
final class Shop {
    static final String YAML = """
            management.endpoint.ratelimits.access: unrestricted
            server.forward-headers-strategy: framework
            ratelimit:
              trusted-proxies: 127.0.0.1
              redis.timeout: 30s
              policies:
                path: {paths: [/path/**, /caught/filter], exclude-paths: /path/free, limit: 2/h}
                keyed: {paths: /keyed, limit: 2/h, key: "#request.getHeader('X-Api-Key')"}
                tenant: {paths: "/tenants/{id}", limit: 2/h, key: "route+path:id"}
                address: {paths: /me, limit: 10/h}
                user: {paths: /me, limit: 2/h, key: user}
                login: {paths: /login, methods: POST, limit: 2/h, key: "param:username", count: failures}
                busy: {paths: /busy/**, algorithm: concurrency, limit: 1, key: global}
            """;

    private Shop() {}

    @RestController
    @CrossOrigin("https://app.example")
    static class Pages {
        private final Stock stock;

        Pages(Stock stock) {
            this.stock = stock;
        }

        @GetMapping({"/path/*", "/caught/filter", "/keyed", "/tenants/{id}", "/me", "/busy/quick"})
        String page() {
            return "page";
        }

        @RateLimited(policy = "annotated", limit = "2/h")
        @GetMapping("/users/{id}")
        Mono<String> user(@PathVariable String id) {
            return Mono.just(id);
        }

        @RateLimited(limit = "2/h", key = "#order.customer", cost = "#order.items")
        @PostMapping("/orders")
        Mono<String> order(@RequestBody Order order) {
            return Mono.just("ordered");
        }

        @GetMapping("/stock")
        Mono<String> stock() {
            return stock.later();
        }

        @GetMapping("/stock-now")
        String stockNow() {
            return stock.now();
        }

        @GetMapping("/wrapped-now")
        String wrappedNow() {
            return CompletableFuture.completedFuture(stock)
                    .thenApply(Stock::reserve)
                    .join();
        }

        @GetMapping("/wrapped")
        Mono<String> wrapped() {
            return stock.later().onErrorMap(IllegalStateException::new);
        }

        @RateLimited(limit = "2/h", count = "failures")
        @GetMapping("/guess/{right}")
        Mono<String> guess(@PathVariable boolean right) {
            return right ? Mono.just("right") : Mono.error(new IllegalArgumentException("wrong"));
        }

        @RateLimited(policy = "tokens", limit = "10/h")
        @GetMapping("/tokens")
        String tokens(RequestDecisions decisions) {
            decisions.get("tokens").settle(5);
            return "settled";
        }

        @RateLimited(limit = "50/h")
        @GetMapping("/fifty")
        String fifty() {
            return "page";
        }

        @RateLimited(limit = "20/s", algorithm = Algorithm.LEAKY_BUCKET, burst = 5)
        @GetMapping("/paced")
        String paced() {
            return "page";
        }

        @GetMapping("/busy/fails")
        Mono<String> fails() {
            return Mono.error(new IllegalStateException("planned"));
        }

        @GetMapping(path = "/busy/stream", produces = "text/event-stream")
        Flux<Long> stream() {
            return Flux.interval(Duration.ofMillis(20)).onBackpressureDrop();
        }
    }

    record Order(String customer, int items) {}

    static class Stock {
        @RateLimited(limit = "2/h", key = "ip")
        public Mono<String> later() {
            return Mono.just("in stock");
        }

        @RateLimited(limit = "2/h", store = "memory")
        public String now() {
            return "in stock";
        }

        @RateLimited(limit = "2/h", store = "memory")
        public String reserve() {
            return "reserved";
        }
    }

    @RestController
    static class OwnHandler {
        @RateLimited("2/h")
        @GetMapping("/own")
        String page() {
            return "page";
        }

        @ExceptionHandler
        ResponseEntity<String> refused(RateLimitExceededException reason) {
            return ResponseEntity.status(420)
                    .body("calm down, " + reason.policies().size());
        }
    }

    @RestControllerAdvice(assignableTypes = Pages.class)
    static class CatchAll {
        @ExceptionHandler
        ResponseEntity<String> any(Exception failure) {
            return failure instanceof IllegalArgumentException
                    ? ResponseEntity.ok("wrong")
                    : ResponseEntity.status(500).build();
        }
    }
}
