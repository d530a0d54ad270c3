package dev.ratelimit.internal.algorithm;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExactTest {
    @Test
    void dividesAsBigIntegersDoOnBothSidesOfTheShortcut() {
        Random random = new Random(1);
        for (int i = 0; i < 200_000; i++) {
            long a = upTo(random, Exact.MAX_DEBT);
            long b = upTo(random, Exact.MAX_WINDOW_NANOS);
            long plus = upTo(random, Exact.MAX_WINDOW_NANOS);
            long divisor = 1 + upTo(random, Exact.MAX_WINDOW_NANOS);
            BigInteger expected = BigInteger.valueOf(a)
                    .multiply(BigInteger.valueOf(b))
                    .add(BigInteger.valueOf(plus))
                    .divide(BigInteger.valueOf(divisor))
                    .min(BigInteger.valueOf(Exact.NEVER_NANOS));

            assertThat(Exact.floorDiv(a, b, plus, divisor))
                    .as("(%d × %d + %d) / %d", a, b, plus, divisor)
                    .isEqualTo(expected.longValueExact());
        }
    }

    /** Draws numbers of every size alike. */
    private static long upTo(Random random, long most) {
        return random.nextLong(most) >> random.nextInt(Long.SIZE - Long.numberOfLeadingZeros(most));
    }
}
