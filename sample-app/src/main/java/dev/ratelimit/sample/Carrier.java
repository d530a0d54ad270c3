package dev.ratelimit.sample;

import dev.ratelimit.Algorithm;
import dev.ratelimit.spring.RateLimited;
import org.springframework.stereotype.Service;

/** Stands for a carrier's old system, which falls over if calls come faster than five a second. */
@Service
class Carrier {
    /** A leaky bucket spaces calls 200 ms apart, queues ten, and refuses the rest. */
    @RateLimited(policy = "carrier", limit = "5/s", algorithm = Algorithm.LEAKY_BUCKET, burst = 10)
    int quoteCents(int grams) {
        return 399 + grams / 10;
    }
}
