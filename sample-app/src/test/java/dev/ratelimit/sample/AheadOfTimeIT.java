package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testsupport.http.Http;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.springframework.aot.AotDetector;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** Run by the profile aot, which processes the shop first. */
class AheadOfTimeIT {
    @Test
    void theProcessedShopStartsAndLimits() throws IOException {
        SpringApplication shop = new SpringApplication(ShopApplication.class);
        shop.setMainApplicationClass(ShopApplication.class);

        try (ConfigurableApplicationContext context = shop.run("--server.port=0")) {
            Http http = new Http(context.getEnvironment().getRequiredProperty("local.server.port", Integer.class));

            assertThat(AotDetector.useGeneratedArtifacts()).isTrue();
            assertThat(http.get("/api/hello").statuses(4)).containsExactly(200, 200, 200, 429);
            assertThat(http.post("/api/login").json("{\"username\": \"ann\"}").statuses(6))
                    .endsWith(401, 429);
            assertThat(http.get("/actuator/ratelimits/gateway").send().body()).contains("\"admitted\":10");
        }
        assertThat(Path.of("target/aot/classes/META-INF/native-image/dev.ratelimit/sample-app/reflect-config.json"))
                .content()
                .contains("PolicyProperties", "LoginController$Login");
    }
}
