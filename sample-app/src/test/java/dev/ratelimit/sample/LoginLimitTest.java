package dev.ratelimit.sample;

import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import dev.ratelimit.test.AutoConfigureRateLimits;
import dev.ratelimit.test.ManualClock;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;
import org.springframework.context.annotation.Import;
import org.springframework.http.MediaType;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.RequestBuilder;

@WebMvcTest(LoginController.class)
@Import(Accounts.class)
@AutoConfigureRateLimits
class LoginLimitTest {
    @Test
    void theSixthLoginIsRefusedAndWorksAgainAfter15Minutes(@Autowired MockMvc mvc, @Autowired ManualClock clock)
            throws Exception {
        for (int i = 0; i < 5; i++) {
            mvc.perform(login("wrong")).andExpect(status().isUnauthorized());
        }
        mvc.perform(login("demo-password")).andExpect(status().isTooManyRequests());
        clock.advance(Duration.ofMinutes(15));
        mvc.perform(login("demo-password")).andExpect(status().isOk());
    }

    private static RequestBuilder login(String password) {
        return post("/api/login")
                .contentType(MediaType.APPLICATION_JSON)
                .content("{\"username\": \"demo\", \"password\": \"" + password + "\"}");
    }
}
