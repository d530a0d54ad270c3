package dev.ratelimit.replay.internal;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.internal.config.Setting;
import dev.ratelimit.internal.config.Text;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Merges logs by time. A server writes a line when its request ends, so each log is a little out of order too. */
final class Logs implements Closeable {
    static final int REORDERED_LINES = 50_000;

    private static final long PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final int LINES_PER_LOOK_AT_CLOCK = 1 << 12;

    private final List<LogFile> files = new ArrayList<>();

    Logs(List<String> names, InputStream standardInput) {
        for (String name : new LinkedHashSet<>(names)) {
            try {
                files.add(
                        name.equals("-")
                                ? new LogFile("Standard input", standardInput)
                                : new LogFile(Text.printable(name), Files.newInputStream(Path.of(name))));
            } catch (IOException unreadable) {
                String reason = unreadable instanceof NoSuchFileException
                        ? "does not exist"
                        : "cannot be read (" + unreadable + ")";
                throw new Setting("A log", name).invalid("which " + reason, "Check its path.");
            }
        }
    }

    void forEachInOrder(Consumer<LogLine> action, Consumer<String> progress) {
        Queue<Head> heads = firstLines();
        NavigableMap<Long, Queue<LogLine>> held = new TreeMap<>();
        long startNanos = System.nanoTime();
        long shownNanos = startNanos;
        for (long count = 1; !heads.isEmpty(); count++) {
            Head head = heads.remove();
            held.computeIfAbsent(head.line.epochNanos(), unused -> new ArrayDeque<>(2))
                    .add(head.line);
            LogLine next = files.get(head.file).next();
            if (next != null) {
                heads.add(new Head(next, head.file));
            }
            if (count > REORDERED_LINES) {
                action.accept(removeEarliest(held));
            }
            if (count % LINES_PER_LOOK_AT_CLOCK == 0 && System.nanoTime() - shownNanos > PROGRESS_NANOS) {
                shownNanos = System.nanoTime();
                progress.accept(String.format(
                        Locale.ROOT,
                        "Read %,d lines, up to %s (%,.0f a second)",
                        count,
                        Report.time(head.line.epochNanos()),
                        count * 1e9 / (shownNanos - startNanos)));
            }
        }
        while (!held.isEmpty()) {
            action.accept(removeEarliest(held));
        }
    }

    List<Report.Log> summaries() {
        return files.stream().map(LogFile::summary).toList();
    }

    @Override
    public void close() throws IOException {
        for (LogFile file : files) {
            file.close();
        }
    }

    /** Log rotation leaves empty files, which are no mistake beside others. */
    private Queue<Head> firstLines() {
        Queue<Head> heads = new PriorityQueue<>(
                Comparator.comparingLong((Head head) -> head.line.epochNanos()).thenComparingInt(Head::file));
        for (int i = 0; i < files.size(); i++) {
            LogLine first = files.get(i).next();
            if (first != null) {
                heads.add(new Head(first, i));
            } else if (files.get(i).summary().unreadable() > 0) {
                throw files.get(i).noReadableLine();
            }
        }
        if (heads.isEmpty()) {
            throw files.get(0).noReadableLine();
        }
        return heads;
    }

    private static LogLine removeEarliest(NavigableMap<Long, Queue<LogLine>> held) {
        Queue<LogLine> earliest = requireNonNull(held.firstEntry()).getValue();
        if (earliest.size() == 1) {
            held.pollFirstEntry();
        }
        return earliest.remove();
    }

    private record Head(LogLine line, int file) {}
}
