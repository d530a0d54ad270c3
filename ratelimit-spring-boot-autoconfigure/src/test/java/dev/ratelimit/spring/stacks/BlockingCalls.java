package dev.ratelimit.spring.stacks;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import reactor.blockhound.BlockHound;
import reactor.blockhound.BlockingOperationError;

/** Collects what BlockHound finds, since an error thrown on an event loop could be swallowed. */
final class BlockingCalls {
    private static final Queue<BlockingOperationError> FOUND = new ConcurrentLinkedQueue<>();

    static {
        BlockHound.builder()
                .loadIntegrations()
                .blockingMethodCallback(method -> FOUND.add(new BlockingOperationError(method)))
                .install();
    }

    private BlockingCalls() {}

    /** Returns the stack of each call since the last time. */
    static List<String> drain() {
        return Stream.generate(FOUND::poll)
                .takeWhile(Objects::nonNull)
                .map(call -> Arrays.toString(call.getStackTrace()))
                .toList();
    }
}
