package dev.ratelimit.internal.store.redis;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.util.List;
import java.util.function.IntFunction;

/**
 * One connection, for as long as it lasts.
 *
 * @param links the connection to each primary
 * @param hashTags for each primary, a hash tag that leads to it
 * @param shardOfSlot names the primary that has a slot
 */
record Session(
        StatefulConnection<byte[], byte[]> connection,
        RedisClusterAsyncCommands<byte[], byte[]> commands,
        List<StatefulConnection<byte[], byte[]>> links,
        List<String> hashTags,
        IntFunction<Object> shardOfSlot) {

    boolean isOpen() {
        return links.stream().allMatch(StatefulConnection::isOpen);
    }
}
