package dev.ratelimit.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EndingTest {
    @ParameterizedTest
    @CsvSource({"200, SUCCEEDED", "399, SUCCEEDED", "400, REJECTED", "499, REJECTED", "500, FAILED"})
    void aStatusSaysWhoseFaultItWas(int status, Ending expected) {
        assertThat(Ending.ofStatus(status)).isEqualTo(expected);
    }
}
