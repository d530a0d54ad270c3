package dev.ratelimit.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.fixture.RunningApp;
import dev.ratelimit.testsupport.http.Connection;
import dev.ratelimit.testsupport.http.Reply;
import dev.ratelimit.testsupport.http.Request;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.servlet.config.annotation.CorsRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** An application that shapes its refusals, under a servlet path and with the older fields. */
class CustomRefusalTest {
    private static final String ORIGIN = "https://app.example";

    @RegisterExtension
    static final RunningApp APP = new RunningApp("""
            spring.mvc.servlet.path: /v1
            spring.mvc.hiddenmethod.filter.enabled: true
            server.tomcat.threads.max: 4
            server.tomcat.threads.min-spare: 4
            ratelimit:
              headers: Draft-12, draft_11, X-RateLimit
              policies:
                wide: {paths: /**, limit: 100/h}
                early: {paths: /v1/first-filter, limit: 2/h}
                late: {paths: /second-filter, key: user, limit: 2/h}
                annotated-origin: {paths: /cross, limit: 2/h}
                deletes: {paths: /item, methods: DELETE, limit: 2/h}
                queue: {paths: /queue, algorithm: leaky-bucket, limit: 1/h, burst: 100}
            """, Endpoints.class, Handled.class, Advice.class);

    @ParameterizedTest
    @ValueSource(strings = {"/first-filter", "/second-filter", "/interceptor", "/aspect"})
    void oneBeanShapesTheRefusalOfEveryStage(String path) {
        Reply refused = third(APP.get("/v1" + path).header("Accept-Language", "fr"));
        assertThat(refused.status()).isEqualTo(420);
        assertThat(refused.body()).isEqualTo("Trop tôt: /v1" + path + " fr PT30M");
        assertThat(refused.headers())
                .containsEntry("Content-Type", "text/plain;charset=UTF-8")
                .containsEntry("X-Support", "a  b")
                .containsEntry("Retry-After", "1800");
    }

    @Test
    void aBrokenCustomizerStillRefuses() {
        Reply refused = third(APP.get("/v1/first-filter").header("Accept-Language", "throw"));
        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.body()).contains("violated-policies");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/handled/aspect", "/handled/interceptor"})
    void anAdviceThatNamesTheExceptionBeatsTheControllersCatchAll(String path) {
        Reply refused = third(APP.get("/v1" + path));
        assertThat(refused.status()).isEqualTo(418);
        assertThat(refused.body()).contains("handled-");
        assertThat(refused.header("Retry-After")).isEqualTo("1800");
        assertThat(APP.remaining("wide", "127.0.0.1")).isEqualTo(98);
    }

    @Test
    void aFallbackAnswersInPlaceOfTheHandler() {
        Reply answered = third(APP.get("/v1/fallback?name=tea"));
        assertThat(answered.status()).isEqualTo(200);
        assertThat(answered.body()).isEqualTo("cached tea for 1800 s");
    }

    @Test
    void everyStyleOfFieldIsWrittenOnce() {
        assertThat(APP.get("/v1/interceptor").send().headers())
                .containsEntry(
                        "RateLimit", "\"wide\";a=99;w=36;r=99;t=36, \"endpoints-interceptor\";a=1;w=1800;r=1;t=1800")
                .containsEntry("X-RateLimit-Limit", "2")
                .containsEntry("X-RateLimit-Remaining", "1")
                .containsEntry("X-RateLimit-Reset", "1800");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/first-filter", "/second-filter", "/interceptor", "/aspect", "/cross"})
    void aBrowserCanReadTheRefusal(String path) {
        Request preflight = APP.http()
                .request("OPTIONS", "/v1" + path)
                .header("Origin", ORIGIN)
                .header("Access-Control-Request-Method", "GET");
        assertThat(preflight.statuses(3)).containsOnly(200);

        Reply refused = third(APP.get("/v1" + path).header("Origin", ORIGIN));
        assertThat(refused.header("Access-Control-Allow-Origin")).isEqualTo(ORIGIN);
        assertThat(refused.header("Access-Control-Expose-Headers").split(", "))
                .contains("Retry-After", "RateLimit", "RateLimit-Policy", "X-RateLimit-Reset", "X-Own");
    }

    @Test
    void aForeignOriginIsNotLetIn() {
        APP.get("/v1/first-filter").statuses(2);
        Reply refused = APP.get("/v1/first-filter")
                .header("Origin", "https://other.example")
                .send();
        assertThat(refused.status()).isEqualTo(420);
        assertThat(refused.header("Access-Control-Allow-Origin")).isNull();
    }

    @Test
    void aHiddenMethodDoesNotEscape() {
        assertThat(APP.post("/v1/item").form("_method=DELETE").statuses(3)).containsExactly(200, 200, 420);
    }

    @Test
    void theActuatorIsSparedUnderAServletPath() {
        assertThat(APP.get("/v1/actuator/health").send().header("RateLimit")).isNull();
    }

    @Test
    void waitersTakeAtMostHalfOfTheThreads() {
        Request request = APP.get("/v1/queue");
        assertThat(request.status()).isEqualTo(200);
        try (Connection first = new Connection(request.port());
                Connection second = new Connection(request.port())) {
            first.write(request);
            second.write(request);
            org.awaitility.Awaitility.await().until(() -> APP.remaining("queue", "127.0.0.1") == 98);
            assertThat(request.status()).isEqualTo(420);
            assertThat(APP.get("/v1/interceptor").status()).isEqualTo(200);
        }
    }

    private static Reply third(Request request) {
        assertThat(request.statuses(2)).containsOnly(200);
        return request.send();
    }

    @RestController
    static class Endpoints implements WebMvcConfigurer {
        @Bean
        static RefusalCustomizer customizer() {
            return refusal -> {
                String language = refusal.requestHeader("Accept-Language");
                refusal.setStatus(420);
                if ("throw".equals(language)) {
                    throw new IllegalStateException("on purpose");
                }
                refusal.setHeader("X-Support", "a\r\nb");
                refusal.setBody(
                        "text/plain",
                        "Trop tôt: " + refusal.path() + " " + language + " "
                                + refusal.reason().retryAfter().orElseThrow());
            };
        }

        @Override
        public void addCorsMappings(CorsRegistry registry) {
            Stream.of("/*-filter", "/interceptor", "/aspect")
                    .forEach(path ->
                            registry.addMapping(path).allowedOrigins(ORIGIN).exposedHeaders("X-Own"));
        }

        @RequestMapping({"/first-filter", "/second-filter", "/item", "/queue"})
        void plain() {}

        @CrossOrigin(origins = ORIGIN, exposedHeaders = "X-Own")
        @GetMapping("/cross")
        void cross() {}

        @RateLimited("2/h")
        @GetMapping("/interceptor")
        void interceptor() {}

        @RateLimited(limit = "2/h", key = "#name")
        @GetMapping("/aspect")
        void aspect(@RequestParam(defaultValue = "bob") String name) {}

        @RateLimited(limit = "2/h", fallback = "cached")
        @GetMapping("/fallback")
        String fresh(@RequestParam String name) {
            return "fresh " + name;
        }

        String cached(String name, RateLimitExceededException reason) {
            return "cached " + name + " for "
                    + reason.retryAfter().orElseThrow().toSeconds() + " s";
        }
    }

    @RestController
    static class Handled {
        @RateLimited(limit = "2/h", key = "#name")
        @GetMapping("/handled/aspect")
        void aspect(@RequestParam(defaultValue = "bob") String name) {}

        @RateLimited("2/h")
        @GetMapping("/handled/interceptor")
        void interceptor() {}

        @ExceptionHandler
        ResponseEntity<String> anything(RuntimeException failure) {
            return ResponseEntity.internalServerError().build();
        }
    }

    @RestControllerAdvice(assignableTypes = Handled.class)
    static class Advice {
        @ExceptionHandler
        ResponseEntity<List<String>> refused(RateLimitExceededException reason) {
            return ResponseEntity.status(418).body(reason.policies());
        }
    }
}
