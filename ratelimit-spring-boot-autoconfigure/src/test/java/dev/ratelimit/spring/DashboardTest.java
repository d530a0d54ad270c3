package dev.ratelimit.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.fixture.RunningApp;
import dev.ratelimit.testsupport.Browser;
import dev.ratelimit.testsupport.http.Request;
import java.io.IOException;
import java.net.URLEncoder;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class DashboardTest {
    private static final String YAML = """
            ratelimit.policies.search: {paths: /search, limit: 2/h, key: "param:username"}
            """;
    private static final String CARD = "section[aria-label=search] ";
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    @RegisterExtension
    static final RunningApp APP =
            new RunningApp(YAML + "management.endpoint.ratelimits.access: unrestricted", Pages.class);

    private static Browser browser;

    @BeforeAll
    static void startBrowser() {
        browser = new Browser();
    }

    @AfterAll
    static void stopBrowser() {
        browser.close();
    }

    @AfterEach
    void undo() {
        APP.http().request("DELETE", "/actuator/ratelimits").send();
    }

    private static void open(RunningApp app) {
        browser.open("about:blank");
        browser.complaints();
        browser.open("http://127.0.0.1:" + app.http().port() + "/actuator/ratelimits/_dashboard");
    }

    private static Request search(String user) {
        return APP.get("/search?username=" + URLEncoder.encode(user, UTF_8));
    }

    @Test
    void showsRefusalsAndKeepsMarkupAsText() {
        search(MARKUP).statuses(5);
        open(APP);

        browser.awaitText(CARD + "tbody", MARKUP + "\t3");
        browser.awaitText(CARD + "dt.admitted + dd", "2 in all");
        browser.find(CARD + "[name=key]").sendKeys(MARKUP, Keys.ENTER);
        browser.awaitText(CARD + ".key output", MARKUP + " has 0 left of 2/h on this node");

        assertThat(browser.count("main img")).isZero();
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void resetsAKeyAndChangesALimitByKeyboard() {
        search("ann").statuses(3);
        open(APP);

        browser.find(CARD + "[name=key]").sendKeys("ann", Keys.TAB);
        browser.focused().sendKeys(Keys.TAB);
        browser.focused().sendKeys(Keys.ENTER);
        browser.awaitText(CARD + ".key output", "ann has 2 left");
        browser.focused().sendKeys(Keys.TAB);
        browser.focused().sendKeys("3/h", Keys.ENTER);
        browser.awaitText(CARD + ".limit", "3/h");

        assertThat(search("ann").statuses(4)).containsExactly(200, 200, 200, 429);
    }

    @Test
    void explainsABadLimitAndWarnsOfTheKillSwitch() {
        open(APP);

        browser.find(CARD + "[name=limit]").sendKeys("fast", Keys.ENTER);
        browser.awaitText(CARD + ".change output", "'fast'");
        browser.find("#application option[value=off]").click();
        browser.find("#application button").click();
        browser.awaitText("#alert", "No request is refused");

        assertThat(search("ann").statuses(3)).containsOnly(200);
    }

    @Test
    void fitsAPhoneInLightAndDark() {
        search("x".repeat(300)).statuses(3);
        browser.emulate(320, "light");
        open(APP);
        browser.awaitText(CARD + "tbody", "xxx");
        String light = browser.find("body").getCssValue("background-color");
        browser.emulate(320, "dark");

        assertThat(browser.scrollsSideways()).isFalse();
        assertThat(browser.find("body").getCssValue("background-color")).isNotEqualTo(light);
    }

    @Test
    void offersNoWriteWithoutAccess() throws IOException {
        try (RunningApp readOnly = new RunningApp(YAML, Pages.class).start()) {
            open(readOnly);
            browser.awaitText("#reach", "Read-only");

            assertThat(browser.find(CARD + "[name=key]").isDisplayed()).isTrue();
            assertThat(browser.find(CARD + "[name=reset-key]").isDisplayed()).isFalse();
            assertThat(browser.find(CARD + ".change").isDisplayed()).isFalse();
        }
    }

    @RestController
    static class Pages {
        @GetMapping("/search")
        void search() {}
    }
}
