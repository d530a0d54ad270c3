package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.store.guard.StoreUnavailableException;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Opens connections that Lettuce neither mends nor queues for. If it did, it would send a command again after a lost
 * reply, and so charge twice.
 */
final class Connector implements AutoCloseable {
    /** Short enough that an attempt which hangs does not hide Redis's return for five seconds. */
    static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(3);

    private static final int THREADS = 2;

    private final List<RedisURI> uris;
    private final ClientResources resources;
    private final AbstractRedisClient client;
    private int attempts;

    Connector(RedisTarget target) {
        this.uris = target.uris().stream().map(Connector::impatient).toList();
        this.resources = resources(target.resources());
        this.client = target.cluster() ? clusterClient(target.options()) : plainClient(target.options());
    }

    /** Blocks until it has connected or failed. */
    Session open() {
        if (client instanceof RedisClusterClient cluster) {
            return openCluster(cluster);
        }
        RedisURI uri = uris.get(Math.floorMod(attempts++, uris.size()));
        StatefulRedisConnection<byte[], byte[]> connection =
                ((RedisClient) client).connect(ByteArrayCodec.INSTANCE, uri);
        return new Session(connection, connection.async(), List.of(connection), List.of("0"), slot -> "primary");
    }

    @Override
    public void close() {
        client.shutdown(Duration.ZERO, CONNECT_TIMEOUT);
        resources.shutdown(0, CONNECT_TIMEOUT.toSeconds(), TimeUnit.SECONDS).awaitUninterruptibly();
    }

    private static Session openCluster(RedisClusterClient client) {
        client.refreshPartitions();
        StatefulRedisClusterConnection<byte[], byte[]> connection = client.connect(ByteArrayCodec.INSTANCE);
        try {
            Partitions partitions = connection.getPartitions();
            List<StatefulConnection<byte[], byte[]>> links = new ArrayList<>();
            List<String> hashTags = new ArrayList<>();
            for (RedisClusterNode node : partitions) {
                if (!node.getSlots().isEmpty()) {
                    links.add(connection.getConnection(
                            node.getUri().getHost(), node.getUri().getPort()));
                    hashTags.add(hashTagOn(node));
                }
            }
            if (links.isEmpty()) {
                throw new StoreUnavailableException("no node of the cluster has any slot");
            }
            return new Session(connection, connection.async(), links, hashTags, slot -> {
                RedisClusterNode node = partitions.getPartitionBySlot(slot);
                return node == null ? "none" : node.getNodeId();
            });
        } catch (RuntimeException failure) {
            connection.close();
            throw failure;
        }
    }

    private static String hashTagOn(RedisClusterNode node) {
        return IntStream.iterate(0, tag -> tag + 1)
                .mapToObj(Integer::toString)
                .filter(tag -> node.hasSlot(SlotHash.getSlot(tag)))
                .findFirst()
                .orElseThrow();
    }

    private RedisClient plainClient(ClientOptions given) {
        RedisClient plain = RedisClient.create(resources);
        plain.setOptions(atMostOnce(given));
        return plain;
    }

    private RedisClusterClient clusterClient(ClientOptions given) {
        RedisClusterClient cluster = RedisClusterClient.create(resources, uris);
        cluster.setOptions(ClusterClientOptions.builder(atMostOnce(given))
                .validateClusterNodeMembership(false)
                .topologyRefreshOptions(ClusterTopologyRefreshOptions.builder()
                        .enableAllAdaptiveRefreshTriggers()
                        .build())
                .build());
        return cluster;
    }

    private static ClientOptions atMostOnce(ClientOptions given) {
        SocketOptions socket = given.getSocketOptions()
                .mutate()
                .connectTimeout(CONNECT_TIMEOUT)
                .build();
        return given.mutate()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .timeoutOptions(TimeoutOptions.create())
                .socketOptions(socket)
                .build();
    }

    /** Threads of its own, so that an application which blocks its client's threads does not stall the limiter. */
    private static ClientResources resources(@Nullable ClientResources given) {
        // Lettuce would keep a histogram of each command's latency, which nobody reads.
        ClientResources.Builder builder = ClientResources.builder()
                .ioThreadPoolSize(THREADS)
                .computationThreadPoolSize(THREADS)
                .commandLatencyRecorder(CommandLatencyRecorder.disabled());
        if (given != null) {
            builder.socketAddressResolver(given.socketAddressResolver())
                    .addressResolverGroup(given.addressResolverGroup())
                    .nettyCustomizer(given.nettyCustomizer());
        }
        return builder.build();
    }

    private static RedisURI impatient(RedisURI uri) {
        uri.setTimeout(CONNECT_TIMEOUT);
        uri.getSentinels().forEach(sentinel -> sentinel.setTimeout(CONNECT_TIMEOUT));
        return uri;
    }
}
