package dev.ratelimit.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.fixture.RunningApp;
import dev.ratelimit.testsupport.http.Reply;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A response is not thread-safe, and filters may still be setting headers while a handler's task runs. */
class AsyncFieldsTest {
    private static final String WRITER = "X-Fields-Written-By";

    @Test
    void callWithinACallableIsReportedByAThreadOfTheContainer() throws IOException {
        String yaml = "ratelimit.policies.backend.limit: 5/min";
        try (RunningApp app = new RunningApp(yaml, Backend.class, Pages.class).start()) {
            Reply reply = app.get("/later").send();

            assertThat(reply.body()).startsWith("task-");
            assertThat(reply.header("RateLimit")).contains("backend");
            assertThat(reply.header(WRITER)).startsWith("http-").doesNotContain("task-");
        }
    }

    static class Backend {
        @RateLimited(policy = "backend")
        public String threadName() {
            return Thread.currentThread().getName();
        }
    }

    @RestController
    static class Pages {
        private final Backend backend;

        Pages(Backend backend) {
            this.backend = backend;
        }

        @GetMapping("/later")
        Callable<String> later() {
            return backend::threadName;
        }

        @Bean
        static FilterRegistrationBean<Filter> writerNames() {
            FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>((request, response, chain) ->
                    chain.doFilter(request, new NamingWriters((HttpServletResponse) response)));
            registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
            return registration;
        }
    }

    private static final class NamingWriters extends HttpServletResponseWrapper {
        NamingWriters(HttpServletResponse response) {
            super(response);
        }

        @Override
        public void setHeader(String name, String value) {
            super.setHeader(name, value);
            if (name.equals("RateLimit")) {
                addHeader(WRITER, Thread.currentThread().getName());
            }
        }
    }
}
