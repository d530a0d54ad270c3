package dev.ratelimit.replay.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.internal.config.ConfigurationException;
import dev.ratelimit.internal.config.Setting;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line. It ends with 0, or with 2 after a message about its input. */
@Command(
        name = "ratelimit-replay",
        sortOptions = false,
        description = "Reports whom the policies of an application.yml would have refused in access logs.")
public final class ReplayCommand implements Callable<Integer> {
    private static final int BAD_INPUT = 2;
    private static final int MOST_CLIENTS_LISTED = 10_000;

    private final InputStream standardInput;

    @Option(
            names = {"-c", "--config"},
            required = true,
            paramLabel = "FILE",
            description = "An application.yml or .properties. Repeat it for more; a later file overrides.")
    List<Path> configs = new ArrayList<>();

    @Option(names = "--profile", split = ",", paramLabel = "NAME", description = "An active Spring profile.")
    List<String> profiles = new ArrayList<>();

    @Option(names = "--format", paramLabel = "FORMAT", description = "table (the default), json or html.")
    Format format = Format.TABLE;

    @Option(names = "--compare", description = "Also tries each policy's limit with all five algorithms.")
    boolean compare;

    @Option(
            names = "--suggest",
            paramLabel = "PERCENT",
            description = "Finds the tightest limit that leaves this share of clients untouched, such as 99.9.")
    @Nullable
    String suggest;

    @Option(names = "--top", paramLabel = "N", description = "How many refused clients to list; 10 unless set.")
    int top = 10;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    @Parameters(
            arity = "1..*",
            paramLabel = "LOG",
            description = "Access logs in Common or Combined Log Format, plain or gzip; - is standard input.")
    List<String> logs = new ArrayList<>();

    private final PrintWriter out;
    private final PrintWriter err;

    private ReplayCommand(InputStream standardInput, PrintWriter out, PrintWriter err) {
        this.standardInput = standardInput;
        this.out = out;
        this.err = err;
    }

    public static void main(String[] arguments) {
        System.exit(run(
                System.in,
                new PrintWriter(System.out, true, UTF_8),
                new PrintWriter(System.err, true, UTF_8),
                arguments));
    }

    static int run(InputStream standardInput, PrintWriter out, PrintWriter err, String... arguments) {
        return new CommandLine(new ReplayCommand(standardInput, out, err))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOut(out)
                .setErr(err)
                .execute(arguments);
    }

    @Override
    public Integer call() throws IOException {
        try {
            new Setting("--top", Integer.toString(top)).asCount(0, MOST_CLIENTS_LISTED);
            BigDecimal untouchedPercent = suggest == null ? null : percent(new Setting("--suggest", suggest));
            Application application = Application.load(configs, profiles);
            try (Replay replay = new Replay(application, compare, untouchedPercent);
                    Logs input = new Logs(logs, standardInput)) {
                input.forEachInOrder(replay::play, err::println);
                out.print(format.render(replay.report(input.summaries(), top, err::println)));
                out.flush();
            }
            return 0;
        } catch (ConfigurationException invalid) {
            err.println(invalid.getMessage());
            return BAD_INPUT;
        }
    }

    private static BigDecimal percent(Setting setting) {
        String number = setting.value().replace('%', ' ').replace(',', '.').strip();
        // Nobody wants to refuse 99 clients of 100, so 0.999 was meant as a fraction.
        if (!number.matches("100(\\.0*)?|([2-9]|[1-9]\\d)(\\.\\d*)?")) {
            throw setting.invalid("which is not a percentage from 2 to 100", "Write one such as 99.9.");
        }
        return new BigDecimal(number);
    }
}
