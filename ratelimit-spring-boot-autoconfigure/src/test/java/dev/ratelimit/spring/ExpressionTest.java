package dev.ratelimit.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.spring.fixture.RunningApp;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Expressions at run time, and what counts as a failure. */
@ExtendWith(OutputCaptureExtension.class)
class ExpressionTest {
    @RegisterExtension
    static final RunningApp APP = new RunningApp("""
            ratelimit.policies:
              bots: {paths: /when, limit: 2/h, when: "#request.getHeader('User-Agent') == 'bot'"}
              echo: {paths: /echo, limit: 2/h, key: "#request.getParameter('k')", cost: "#request.getParameter('k')", when: "#request.getParameter('k')"}
              bad-key: {paths: /throws/key, limit: 2/h, key: "@broken.value(#request.getParameter('k'))"}
              bad-when: {paths: /throws/when, limit: 2/h, when: "@broken.value(#request.getParameter('k'))"}
              bad-cost: {paths: /throws/cost, limit: 2/h, cost: "@broken.value(#request.getParameter('k'))"}
              bad-plan: {paths: /throws/plan, limit: 2/h, plan: "@broken.value(#request.getParameter('k'))", plans.pro.limit: unlimited}
              object: {paths: /identity/object, limit: 2/h, key: "#request.getHeaders('Host')"}
              nested: {paths: /identity/nested, limit: 2/h, key: "#request.parameterMap"}
              array: {paths: /array, limit: 2/h, key: "#request.getParameterValues('k')"}
              failures: {paths: /ends/*, limit: 2/h, count: failures}
              tokens: {paths: /settle, limit: 100/h, cost: 10}
            """, Endpoints.class, Broken.class);

    @Test
    void aPolicyAppliesOnlyWhereItsConditionHolds() {
        assertThat(APP.get("/when").header("User-Agent", "bot").statuses(3)).containsExactly(200, 200, 429);
        assertThat(APP.get("/when").statuses(3)).containsOnly(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "when", "cost", "plan"})
    void anExpressionThatThrowsIsLoggedOnceAndStillLimits(String property, CapturedOutput log) {
        assertThat(IntStream.range(0, 4)
                        .map(i -> APP.get("/throws/" + property + "?k=secret-" + i)
                                .status()))
                .containsExactly(200, 200, 429, 429);
        assertThat(log.getAll())
                .containsOnlyOnce("bad-" + property + "." + property + " failed")
                .doesNotContain("secret-");
    }

    @ParameterizedTest
    @ValueSource(strings = {"object", "nested"})
    void aKeyWithNoTextOfItsOwnIsLoggedAndStillLimits(String policy, CapturedOutput log) {
        assertThat(APP.get("/identity/" + policy + "?k=1").statuses(3)).containsExactly(200, 200, 429);
        assertThat(log.getAll()).contains(policy + ".key failed", "has no text of its own");
    }

    @Test
    void anArrayIsAKeyByItsItems() {
        assertThat(APP.get("/array?k=1").statuses(3)).containsExactly(200, 200, 429);
        assertThat(APP.get("/array?k=2").status()).isEqualTo(200);
    }

    @Test
    void whatAClientSendsIsNeverEvaluated(CapturedOutput log) {
        assertThat(APP.get("/echo?k=%23%7B@broken.touch()%7D").statuses(3)).containsExactly(200, 200, 429);
        assertThat(APP.get("/echo?k=@broken.touch()").statuses(3)).containsExactly(200, 200, 429);
        assertThat(APP.bean(Broken.class).touched).isFalse();
        assertThat(log.getAll()).doesNotContain("touch()");
    }

    @Test
    void anArgumentNamedRequestIsTheArgument() {
        assertThat(APP.post("/json").json("{\"name\":\"bob\"}").statuses(3)).containsExactly(200, 200, 429);
        assertThat(APP.post("/json").json("{\"name\":\"eve\"}").status()).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({"404,404", "throw,500", "handled,200", "later-404,404"})
    void aFailureStaysCharged(String how, int status) {
        assertThat(APP.get("/ends/" + how).statuses(3)).containsExactly(status, status, 429);
    }

    @ParameterizedTest
    @CsvSource({"200,200", "302,302", "later-200,200"})
    void aSuccessIsGivenBack(String how, int status) {
        assertThat(APP.get("/ends/" + how).status()).isEqualTo(status);
        await().until(() -> APP.remaining("failures", "127.0.0.1") == 2);
    }

    @Test
    void aHandlerSettlesTheTrueCostOnce() {
        APP.get("/settle?used=3").send();
        assertThat(APP.remaining("tokens", "127.0.0.1")).isEqualTo(97);
        assertThat(APP.get("/settle?used=187").status()).isEqualTo(200);
        assertThat(APP.get("/settle?used=0").send().header("Retry-After")).isEqualTo("3600");
    }

    @Component("broken")
    public static class Broken {
        volatile boolean touched;

        public String value(String given) {
            throw new IllegalStateException("cannot read " + given);
        }

        public boolean touch() {
            touched = true;
            return false;
        }
    }

    record Named(String name) {}

    @RestController
    static class Endpoints {
        @GetMapping({"/when", "/echo", "/throws/*", "/identity/*", "/array"})
        void plain() {}

        @RateLimited(limit = "2/h", key = "#request.name")
        @PostMapping("/json")
        void json(@RequestBody Named request) {}

        @GetMapping("/ends/{status:\\d+}")
        ResponseEntity<Void> status(@PathVariable int status) {
            return ResponseEntity.status(status).build();
        }

        @GetMapping("/ends/later-{status}")
        Callable<ResponseEntity<Void>> later(@PathVariable int status) {
            return () -> status(status);
        }

        @GetMapping("/ends/throw")
        void unhandled() {
            throw new IllegalStateException("on purpose");
        }

        @GetMapping("/ends/handled")
        void handled() {
            throw new ArithmeticException("on purpose");
        }

        @ExceptionHandler(ArithmeticException.class)
        String answerAnyway() {
            return "sorry";
        }

        @GetMapping("/settle")
        void settle(@RequestParam long used, RequestDecisions decisions) {
            decisions.get("tokens").settle(used);
            decisions.get("tokens").settle(0);
            decisions.get("bots").settle(used);
        }
    }
}
