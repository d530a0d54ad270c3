package dev.ratelimit.spring.overload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.internal.autoconfigure.RateLimitAutoConfiguration;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.NestedExceptionUtils;

@ExtendWith(OutputCaptureExtension.class)
class OverloadStartupTest {
    private final ApplicationContextRunner runner =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            critcal.paths=/pay     | Did you mean 'critical'?
            low.methods=GET        | ratelimit.priorities.low.methods is 'GET', but there are no paths
            low.when=#order.isBig( | ratelimit.priorities.low.when is '#order.isBig(', which is not an expression
            """)
    void badPriorityStopsStartUp(String property, String message) {
        runner.withPropertyValues("ratelimit.priorities." + property)
                .run(context -> assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
                        .hasMessageContaining(message));
    }

    @ParameterizedTest
    @CsvSource({"30, false", "31, true"})
    void warnsOfAQueueThatOutlastsItsClients(int burst, boolean warns, CapturedOutput output) {
        runner.withPropertyValues(
                        "ratelimit.policies.slow.paths=/**",
                        "ratelimit.policies.slow.algorithm=leaky-bucket",
                        "ratelimit.policies.slow.limit=1/s",
                        "ratelimit.policies.slow.burst=" + burst)
                .run(context -> assertThat(output.getAll().contains("'slow' can make a request wait " + burst + " s"))
                        .isEqualTo(warns));
    }
}
