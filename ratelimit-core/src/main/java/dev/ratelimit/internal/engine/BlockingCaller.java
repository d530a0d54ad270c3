package dev.ratelimit.internal.engine;

import dev.ratelimit.internal.policy.Claim;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** The engine for callers that wait on their own thread, with a cap on how many wait at once. */
public final class BlockingCaller {
    public static final int UNCAPPED = Integer.MAX_VALUE;

    private final Engine engine;
    private final Semaphore waitingRoom;

    public BlockingCaller(Engine engine, int maxWaitingThreads) {
        this.engine = engine;
        this.waitingRoom = new Semaphore(maxWaitingThreads);
    }

    /**
     * Decides, and sleeps out the delay of what is admitted. With the waiting room full, only what may go at once is
     * admitted. A thread that is interrupted stays so, and is refused.
     */
    public Outcome acquire(List<Claim> claims) {
        if (!mayWait(claims)) {
            return engine.decide(claims).join();
        }
        if (!waitingRoom.tryAcquire()) {
            return engine.decide(claims.stream()
                            .map(claim -> claim.enforced() ? claim.withoutWaiting() : claim)
                            .toList())
                    .join();
        }
        try {
            return sleepOut(engine.decide(claims).join());
        } finally {
            waitingRoom.release();
        }
    }

    private static boolean mayWait(List<Claim> claims) {
        for (Claim claim : claims) {
            if (claim.enforced() && claim.maxWaitNanos() > 0) {
                return true;
            }
        }
        return false;
    }

    private static Outcome sleepOut(Outcome outcome) {
        try {
            TimeUnit.NANOSECONDS.sleep(outcome.admitted() ? outcome.delayNanos() : 0);
            return outcome;
        } catch (InterruptedException interrupted) {
            outcome.refund();
            Thread.currentThread().interrupt();
            return new Outcome(
                    outcome.charges().stream().map(Charge::refusedIfDelayed).toList());
        }
    }
}
