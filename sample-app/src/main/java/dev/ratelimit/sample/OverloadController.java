package dev.ratelimit.sample;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Priority;
import dev.ratelimit.spring.Prioritized;
import dev.ratelimit.spring.RateLimited;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Routes that stay up when there is too much to do. The policies on their paths are in overload.yml. */
@RestController
class OverloadController {
    private final Bank bank;
    private final Semaphore recommenders = new Semaphore(4, true);

    OverloadController(Bank bank) {
        this.bank = bank;
    }

    /** Never shed, and may use the fleet's reserve. */
    @Prioritized(Priority.CRITICAL)
    @PostMapping("/orders/checkout")
    String checkout() {
        return "Paid\n";
    }

    /** Two exports at once for each client. A third waits its turn for up to a second. */
    @RateLimited(policy = "exports", algorithm = Algorithm.CONCURRENCY, limit = "2", maxWait = "1s")
    @GetMapping("/orders/export")
    String export() throws InterruptedException {
        Thread.sleep(600);
        return "order,total\n1,399\n";
    }

    /** Nobody has told the policy that there are only four recommenders: it finds out. */
    @RateLimited(policy = "suggestions", algorithm = Algorithm.CONCURRENCY, limit = "100", adaptive = true)
    @GetMapping("/orders/suggestions")
    List<String> suggestions() throws InterruptedException {
        recommenders.acquire();
        try {
            Thread.sleep(20);
            return List.of("tea cosy");
        } finally {
            recommenders.release();
        }
    }

    @GetMapping("/orders/balance")
    String balance() {
        return bank.balance();
    }

    /** Plays the bank, with the limit that a real one would have. */
    @RateLimited(policy = "bank", limit = "100/s")
    @GetMapping("/bank/balance")
    String banksBalance() {
        return "4,200.00\n";
    }
}
