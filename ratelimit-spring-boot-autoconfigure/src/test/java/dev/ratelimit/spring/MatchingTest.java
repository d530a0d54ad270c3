package dev.ratelimit.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.RateLimiters;
import dev.ratelimit.spring.fixture.RunningApp;
import dev.ratelimit.testsupport.http.Request;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.security.Principal;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.ModelAndView;

/** Which requests a policy counts, and against which budget. */
class MatchingTest {
    private static final List<Integer> THIRD_REFUSED = List.of(200, 200, 429);

    @RegisterExtension
    static final RunningApp APP =
            new RunningApp("""
            server.servlet.context-path: /shop
            app.limit: 2/h
            ratelimit:
              trusted-proxies: 127.0.0.1
              policies:
                api: {paths: /api/**, exclude-paths: /api/open, limit: 2/h}
                login: {paths: /login, limit: 2/h}
                twin-a: {paths: /twin/a, limit: 2/h}
                twin-b: {paths: /twin/b, limit: 2/h}
                reads: {paths: /verbs, methods: get, limit: 2/h}
                everything: {paths: /**, limit: 1000/h}
                named-actuator: {paths: /actuator/ratelimits/api, limit: 2/h}
                by-route: {paths: /routed/**, key: route, limit: 2/h}
                by-variable: {paths: /owned/**, key: "path:id", limit: 2/h}
                by-header: {paths: /keyed, key: "header:X-Api-Key", limit: 2/h}
                joined: {paths: /joined, key: ip + param:username, ignore-case: true, limit: 2/h}
                both: {paths: /both/**, limit: 6/h}
                shared: {limit: 6/h}
                own-auth: {paths: /own-auth, key: user, limit: 2/h}
                unused: {limit: 2/h}
                endpoints-overridden: {limit: 3/h}
            """, Endpoints.class, OneBudget.class, Catalogue.class, OwnAuthentication.class);

    @Test
    void valuesOfAPathVariableShareTheMethodsBudget() {
        assertThat(statuses("/users/1", "/users/2", "/users/3")).isEqualTo(THIRD_REFUSED);
    }

    @ParameterizedTest
    @CsvSource({
        "/same/a,/same/b",
        "/overload,/overload/1",
        "/twin/a,/twin/b",
        "/routed/1,/routed/1/items",
        "/owned/1,/owned/2"
    })
    void separateBudgets(String one, String other) {
        assertThat(statuses(one, one, one, other, other, other)).containsExactly(200, 200, 429, 200, 200, 429);
    }

    @Test
    void aRouteIsThePatternAndNotThePath() {
        assertThat(statuses("/routed/1", "/routed/2", "/routed/3")).isEqualTo(THIRD_REFUSED);
        assertThat(APP.http().request("HEAD", "/shop/routed/4").status()).isEqualTo(429);
    }

    @Test
    void pathsAreWithinTheApplication() {
        assertThat(statuses("/api/x", "/api/y", "/api/z", "/api/open")).containsExactly(200, 200, 429, 200);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/%6Cogin",
                "/login;a=b",
                "/login/",
                "//login",
                "/./login",
                "/x/../login",
                "/LOGIN",
                "/login?x=1",
                "/actuator/../login",
                "/%2e/login"
            })
    void noSpellingEscapes(String spelling) {
        assertThat(statuses("/login", "/login", spelling)).isEqualTo(THIRD_REFUSED);
    }

    @Test
    void anExcludedPathIsNoWayIn() {
        assertThat(statuses("/api/x", "/api/x", "/api/open/../x")).isEqualTo(THIRD_REFUSED);
    }

    @Test
    void getIncludesHeadAndNothingElse() {
        assertThat(APP.post("/shop/verbs").statuses(3)).containsOnly(200);
        assertThat(APP.http().request("HEAD", "/shop/verbs").statuses(3)).isEqualTo(THIRD_REFUSED);
    }

    @ParameterizedTest
    @CsvSource({"/deferred,200", "/throws,500", "/forward,200"})
    void aRequestThatIsDispatchedTwiceIsChargedOnce(String path, int status) {
        assertThat(statuses(path, path, path)).containsExactly(status, status, 429);
        assertThat(APP.remaining("everything", "127.0.0.1")).isEqualTo(998);
    }

    @Test
    void aPolicyOnBothAPathAndItsMethodChargesTheLargerCostOnce() {
        assertThat(get("/both/one").send().header("RateLimit")).contains("\"both\";a=5;");
        assertThat(get("/both/three").send().header("RateLimit")).contains("\"both\";a=2;");
    }

    @Test
    void twoMethodsDrawDifferentCostsFromOnePolicy() {
        assertThat(statuses("/dear", "/cheap", "/dear", "/cheap", "/cheap")).containsExactly(200, 200, 429, 200, 429);
    }

    @Test
    void theActuatorIsLimitedOnlyByAPatternThatNamesIt() {
        assertThat(get("/actuator/health").send().header("RateLimit")).isNull();
        assertThat(APP.remaining("everything", "127.0.0.1")).isEqualTo(1000);
        assertThat(get("/actuator/ratelimits/api").statuses(3)).isEqualTo(THIRD_REFUSED);
    }

    @Test
    void aUserFromTheApplicationsOwnFilterIsSeen() {
        assertThat(get("/own-auth").header("X-Signed-In", "bob").statuses(3)).isEqualTo(THIRD_REFUSED);
        assertThat(get("/own-auth").header("X-Signed-In", "eve").status()).isEqualTo(200);
    }

    @Test
    void aClassIsOneBudget() {
        assertThat(statuses("/class/a", "/class/b", "/class/a")).isEqualTo(THIRD_REFUSED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/interface", "/composed", "/placeholder", "/repeated", "/final"})
    void theAnnotationIsFoundIn(String place) {
        assertThat(get(place).statuses(3)).isEqualTo(THIRD_REFUSED);
    }

    @Test
    void configurationOverridesAnAnnotationPropertyByProperty() {
        assertThat(get("/overridden").statuses(4)).containsExactly(200, 200, 200, 429);
        assertThat(get("/actuator/ratelimits/endpoints-overridden").send().body())
                .contains("\"fixed-window\"", "\"3/h\"");
    }

    @Test
    void clientsWithoutTheHeaderAreLimitedByAddress() {
        assertThat(get("/keyed").from("192.0.2.1").statuses(3)).isEqualTo(THIRD_REFUSED);
        assertThat(get("/keyed").from("192.0.2.2").header("X-Api-Key", " ").statuses(3))
                .isEqualTo(THIRD_REFUSED);
        assertThat(APP.remaining("by-header", "ip:192.0.2.1")).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"192.0.2.1", "ip:192.0.2.1"})
    void aHeaderThatHoldsAnAddressLeavesThatClientAlone(String value) {
        assertThat(get("/keyed").from("192.0.2.9").header("X-Api-Key", value).statuses(3))
                .isEqualTo(THIRD_REFUSED);
        assertThat(get("/keyed").from("192.0.2.1").statuses(3)).isEqualTo(THIRD_REFUSED);
    }

    @Test
    void codeAndTheActuatorShareARequestsBudget() {
        assertThat(get("/joined?username=Bob%20").from("2001:db8::1").status()).isEqualTo(200);
        assertThat(APP.bean(RateLimiters.class)
                        .get("joined")
                        .tryAcquire("2001:DB8:0::2+ BOB")
                        .remaining())
                .isZero();
        assertThat(get("/actuator/ratelimits/joined/2001:db8::3+bob").send().body())
                .contains("\"remaining\":0");
        assertThat(get("/joined?username=bob").from("2001:db8::1").status()).isEqualTo(429);
        assertThat(get("/joined?username=eve").from("2001:db8::1").status()).isEqualTo(200);
    }

    @Test
    void theActuatorCountsAndALookUpChargesNothing() {
        statuses("/login", "/login", "/login");
        assertThat(get("/actuator/ratelimits/login").send().body())
                .contains("\"admitted\":2", "\"rejected\":1", "\"appliesTo\":[\"/login\"]", "127.0.0.1");
        assertThat(get("/actuator/ratelimits/twin-a/127.0.0.1").statuses(3)).containsOnly(200);
        assertThat(get("/actuator/ratelimits/twin-a/127.0.0.1").send().body()).contains("\"remaining\":2");
        assertThat(get("/actuator/ratelimits/nobody").status()).isEqualTo(404);
    }

    @Test
    void aPolicyThatAppliesToNothingSaysSoAndServesCode() {
        assertThat(get("/actuator/ratelimits/unused").send().body()).contains("\"appliesTo\":[]", "Applies to nothing");
        assertThat(APP.bean(RateLimiters.class)
                        .get("unused")
                        .tryAcquire("job", 2)
                        .admitted())
                .isTrue();
    }

    private static Request get(String path) {
        return APP.get("/shop" + path);
    }

    private static List<Integer> statuses(String... paths) {
        return Arrays.stream(paths).map(path -> get(path).status()).toList();
    }

    @Retention(RetentionPolicy.RUNTIME)
    @RateLimited("2/h")
    @interface Scarce {}

    static class OwnAuthentication implements Filter {
        @Override
        public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            chain.doFilter(
                    new HttpServletRequestWrapper((HttpServletRequest) request) {
                        @Override
                        public Principal getUserPrincipal() {
                            return () -> getHeader("X-Signed-In");
                        }
                    },
                    response);
        }
    }

    interface CatalogueApi {
        @RateLimited("2/h")
        @GetMapping("/interface")
        String list();
    }

    @RestController
    static final class Catalogue implements CatalogueApi {
        @Override
        public String list() {
            return "ok";
        }

        @RateLimited("2/h")
        @GetMapping("/final")
        void needsNoProxy() {}
    }

    @RestController
    @RateLimited("2/h")
    static class OneBudget {
        @GetMapping("/class/a")
        void one() {}

        @GetMapping("/class/b")
        void other() {}
    }

    @RestController
    static class Endpoints {
        @RequestMapping({
            "/api/*",
            "/login",
            "/twin/*",
            "/verbs",
            "/routed/{id}",
            "/routed/{id}/items",
            "/owned/{id}",
            "/keyed",
            "/joined",
            "/own-auth"
        })
        void plain() {}

        @RateLimited("2/h")
        @GetMapping("/users/{id}")
        void user() {}

        @RateLimited("2/h")
        @GetMapping("/same/a")
        void sameA() {}

        @RateLimited("2/h")
        @GetMapping("/same/b")
        void sameB() {}

        @RateLimited("2/h")
        @GetMapping("/overload")
        void overload() {}

        @RateLimited("2/h")
        @GetMapping("/overload/{id}")
        void overload(@PathVariable int id) {}

        @RateLimited("2/h")
        @GetMapping("/deferred")
        DeferredResult<String> deferred() {
            DeferredResult<String> result = new DeferredResult<>();
            result.setResult("ok");
            return result;
        }

        @RateLimited("2/h")
        @GetMapping("/throws")
        void fails() {
            throw new IllegalStateException("on purpose");
        }

        @GetMapping("/forward")
        ModelAndView forward() {
            return new ModelAndView("forward:/users/1");
        }

        @RateLimited(policy = "both")
        @GetMapping("/both/one")
        void one() {}

        @RateLimited(policy = "both", cost = "3")
        @GetMapping("/both/three")
        void three() {}

        @RateLimited(policy = "shared")
        @GetMapping("/cheap")
        void cheap() {}

        @RateLimited(policy = "shared", cost = "4")
        @GetMapping("/dear")
        void dear() {}

        @Scarce
        @GetMapping("/composed")
        void composed() {}

        @RateLimited("${app.limit}")
        @GetMapping("/placeholder")
        void placeholder() {}

        @RateLimited("10/h")
        @RateLimited("2/h")
        @GetMapping("/repeated")
        void repeated() {}

        @RateLimited(limit = "1/h", algorithm = Algorithm.FIXED_WINDOW)
        @GetMapping("/overridden")
        void overridden() {}
    }
}
