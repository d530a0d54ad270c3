package dev.ratelimit.replay.internal;

import java.util.List;
import java.util.stream.Stream;

/** Rows of text under a heading row, which both the text and the HTML report lay out. */
record Table(List<List<String>> rows) {
    static Table of(List<String> heading, Stream<List<String>> body) {
        return new Table(Stream.concat(Stream.of(heading), body).toList());
    }

    boolean isEmpty() {
        return rows.size() == 1;
    }

    boolean isNumeric(int column) {
        return rows.stream().skip(1).allMatch(row -> row.get(column).matches("[\\d,]+|[\\d.]+%"));
    }
}
