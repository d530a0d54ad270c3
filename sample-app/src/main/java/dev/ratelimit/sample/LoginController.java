package dev.ratelimit.sample;

import dev.ratelimit.Algorithm;
import dev.ratelimit.spring.RateLimited;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class LoginController {
    private final Accounts accounts;

    LoginController(Accounts accounts) {
        this.accounts = accounts;
    }

    /** Five wrong passwords lock a name for a quarter of an hour. Right ones cost nothing. */
    @RateLimited(
            policy = "login",
            limit = "5/15m",
            algorithm = Algorithm.SLIDING_WINDOW_LOG,
            key = "#login.username",
            ignoreCase = true,
            count = "failures",
            ban = "15m")
    @PostMapping("/api/login")
    ResponseEntity<String> login(@RequestBody Login login) {
        return login.username() != null
                        && login.password() != null
                        && accounts.accepts(login.username(), login.password())
                ? ResponseEntity.ok("Welcome\n")
                : ResponseEntity.status(HttpStatus.UNAUTHORIZED).body("Wrong name or password\n");
    }

    record Login(@Nullable String username, @Nullable String password) {}
}
