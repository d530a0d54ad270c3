package dev.ratelimit.benchmarks.speed;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/** The replay command on a made-up Combined log, timed from the start of its JVM to the end. */
final class Replaying {
    private static final int LINES = 10_000_000;
    private static final int LINES_PER_SECOND = 200;
    private static final int CLIENTS = 500_000;
    private static final int HEAP_MEGABYTES = 256;
    private static final DateTimeFormatter LOG_TIME = DateTimeFormatter.ofPattern(
                    "dd/MMM/yyyy:HH:mm:ss Z", Locale.ENGLISH)
            .withZone(ZoneOffset.UTC);

    private Replaying() {}

    static void report() throws IOException {
        Path log = Files.createTempFile("access", ".log");
        Path config = Files.createTempFile("application", ".yml");
        try {
            write(log);
            Files.writeString(config, "ratelimit.policies.per-ip: {paths: /**, limit: 15/min}");
            for (int round = 0; round < 3; round++) {
                long startNanos = System.nanoTime();
                String json = Program.start(Jvm.command(
                                HEAP_MEGABYTES,
                                List.of(
                                        "-jar",
                                        "ratelimit-replay/target/ratelimit-replay.jar",
                                        "--format=json",
                                        "--config=" + config,
                                        log.toString())))
                        .output();
                double seconds = (double) (System.nanoTime() - startNanos) / 1e9;
                long requests = Program.sum(json, "\"total\"[^}]*\"requests\" *: *(\\d+)");
                System.out.printf(
                        Locale.ROOT,
                        "%,d lines in %.1f s: %,.0f a second.%n",
                        requests,
                        seconds,
                        (double) requests / seconds);
            }
        } finally {
            Files.delete(log);
            Files.delete(config);
        }
    }

    /** A few clients send much, and most send little. */
    private static void write(Path log) throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        try (Writer out = Files.newBufferedWriter(log)) {
            for (int second = 0; second < LINES / LINES_PER_SECOND; second++) {
                String time =
                        LOG_TIME.format(Instant.parse("2026-01-01T00:00:00Z").plusSeconds(second));
                for (int i = 0; i < LINES_PER_SECOND; i++) {
                    int client = (int) (CLIENTS * Math.pow(random.nextDouble(), 4));
                    out.write("10." + (client >> 16) + "." + (client >> 8 & 255) + "." + (client & 255) + " - - ["
                            + time + "] \"GET /api/products/" + random.nextInt(10_000)
                            + "?page=2 HTTP/1.1\" 200 5120 \"-\" \"Mozilla/5.0 (X11; Linux x86_64)\"\n");
                }
            }
        }
    }
}
