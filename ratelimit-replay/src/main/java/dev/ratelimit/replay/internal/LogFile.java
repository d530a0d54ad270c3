package dev.ratelimit.replay.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.internal.config.ConfigurationException;
import dev.ratelimit.internal.config.Text;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** The readable lines of one log, and a count of the others. */
final class LogFile implements Closeable {
    private static final int EXAMPLES_KEPT = 3;
    private static final byte[] GZIP_MAGIC = {0x1f, (byte) 0x8b};
    private static final int BUFFER_BYTES = 1 << 14;

    private final String name;
    private final BufferedReader reader;
    private final LineParser parser = new LineParser();
    private final List<Report.Unreadable> examples = new ArrayList<>();
    private long lineNumber;
    private long requests;
    private long unreadable;

    LogFile(String name, InputStream bytes) throws IOException {
        this.name = name;
        InputStream buffered = new BufferedInputStream(bytes, BUFFER_BYTES);
        buffered.mark(GZIP_MAGIC.length);
        boolean gzip = Arrays.equals(buffered.readNBytes(GZIP_MAGIC.length), GZIP_MAGIC);
        buffered.reset();
        this.reader = new BufferedReader(new ShortLines(
                new InputStreamReader(gzip ? new GZIPInputStream(buffered, BUFFER_BYTES) : buffered, UTF_8)));
    }

    /** Returns the next readable line, or null at the end. */
    @Nullable
    LogLine next() {
        for (String text = readLine(); text != null; text = readLine()) {
            lineNumber++;
            // Files that were joined have a byte-order mark in their midst.
            String bare = (text.startsWith("\uFEFF") ? text.substring(1) : text).strip();
            LogLine line = parser.parse(bare);
            if (line != null) {
                requests++;
                return line;
            }
            if (!bare.isEmpty() && unreadable++ < EXAMPLES_KEPT) {
                // A query may hold a secret.
                examples.add(new Report.Unreadable(lineNumber, Text.printable(bare.replaceAll("\\?\\S+", "?…"))));
            }
        }
        return null;
    }

    ConfigurationException noReadableLine() {
        return new ConfigurationException(
                name + " has no readable line"
                        + (examples.isEmpty()
                                ? "."
                                : ". It begins:\n  " + examples.get(0).text()),
                "\nA log has to be UTF-8 text in Common or Combined Log Format:\n  " + LineParser.EXAMPLE);
    }

    Report.Log summary() {
        return new Report.Log(name, requests, unreadable, examples);
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    private @Nullable String readLine() {
        try {
            return reader.readLine();
        } catch (IOException broken) {
            throw new ConfigurationException(
                    name + " breaks off after line " + lineNumber + ": " + broken.getMessage() + ".",
                    "Check that it was copied whole.");
        }
    }
}
