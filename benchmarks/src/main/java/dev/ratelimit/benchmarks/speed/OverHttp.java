package dev.ratelimit.benchmarks.speed;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.testsupport.Await;
import dev.ratelimit.testsupport.RedisServer;
import dev.ratelimit.testsupport.http.Http;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;

/** Whole requests under wrk, against a server without our jars' beans, one with them, and one with Bucket4j's starter. */
final class OverHttp {
    private static final int WARM_UP_SECONDS = Integer.getInteger("warm-up-seconds", 60);
    private static final int ROUND_SECONDS = 2;
    private static final Pattern RATE = Pattern.compile("Requests/sec:\\s+([\\d.]+)");

    private final List<Process> servers = new ArrayList<>();

    private OverHttp() {}

    static void report() throws Exception {
        OverHttp benchmark = new OverHttp();
        try {
            benchmark.run();
        } finally {
            benchmark.servers.forEach(Process::destroy);
        }
    }

    private void run() throws Exception {
        String withoutUs = "--spring.autoconfigure.exclude=" + ourAutoConfigurations();
        String bare = start("bare", withoutUs);
        String ours = start("ours");
        Map<String, String> urls = new LinkedHashMap<>();
        urls.put("by annotation", ours + "/annotation");
        urls.put("by path policy", ours + "/path");
        urls.put("refused by annotation", ours + "/refused-by-annotation");
        urls.put("refused by path policy", ours + "/refused-by-path");
        urls.put("the Bucket4j starter", start("bucket4j", withoutUs) + "/path");
        urls.put("bare", bare + "/plain");
        for (int pass = 0; pass < 3; pass++) {
            for (String url : urls.values()) {
                wrk(url, WARM_UP_SECONDS / (url.startsWith(ours) ? 12 : 3));
            }
        }
        Rounds rounds =
                new Rounds(12, List.copyOf(urls.keySet()), name -> wrk(requireNonNull(urls.get(name)), ROUND_SECONDS));
        Rounds.printHeading();
        urls.keySet().stream()
                .filter(name -> !name.equals("bare"))
                .forEach(name -> rounds.print("HTTP, " + name, name, "a bare endpoint", "bare"));
    }

    private String start(String profile, String... arguments) throws IOException {
        int port = RedisServer.freePort();
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xms1g",
                "-Xmx1g",
                "-XX:+UseG1GC",
                "-cp",
                System.getProperty("java.class.path"),
                HttpServer.class.getName(),
                "--server.port=" + port,
                "--spring.profiles.active=" + profile));
        command.addAll(List.of(arguments));
        servers.add(new ProcessBuilder(command)
                .redirectOutput(Redirect.INHERIT)
                .redirectError(Redirect.INHERIT)
                .start());
        Await.until("the " + profile + " server answers", () -> answers(port));
        boolean limited = new Http(port)
                .get("/path").send().headers().keySet().stream().anyMatch(name -> name.matches("(?i).*rate-?limit.*"));
        if (limited == profile.equals("bare")) {
            throw new IllegalStateException("The " + profile + " server is not limited as it should be");
        }
        new Http(port).get("/refused-by-path").send();
        new Http(port).get("/refused-by-annotation").send();
        return "http://127.0.0.1:" + port;
    }

    private static boolean answers(int port) {
        try {
            return new Http(port).get("/plain").status() == 200;
        } catch (UncheckedIOException notYet) {
            return false;
        }
    }

    private static double wrk(String url, int seconds) throws IOException {
        Process wrk = new ProcessBuilder("wrk", "-t1", "-c32", "-d" + seconds + "s", url)
                .redirectErrorStream(true)
                .start();
        String report = new String(wrk.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        Matcher rate = RATE.matcher(report);
        if (!rate.find() || report.contains("Non-2xx") != url.contains("refused")) {
            throw new IllegalStateException("Unexpected answers: " + report);
        }
        return Double.parseDouble(rate.group(1));
    }

    private static String ourAutoConfigurations() {
        return ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("dev.ratelimit."))
                .collect(Collectors.joining(","));
    }
}
