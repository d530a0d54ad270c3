package dev.ratelimit.internal.algorithm;

/**
 * {@code series} holds pairs, oldest first: a time, and the running total of the costs before it, so that every
 * question is a binary search. {@code carry} holds the range of pairs that are in the window, and {@code used} their
 * cost. Requests at one time share a pair.
 */
final class SlidingWindowLog extends Window {
    /** Past this many, the newest entry takes in each new request and its time, which can only refuse more. */
    static final int MAX_ENTRIES = 1 << 20;

    private static final long[] EMPTY = {};
    private static final int TIME = 0;
    private static final int TOTAL_BEFORE = 1;

    SlidingWindowLog(RuleSpec spec) {
        super(spec);
    }

    @Override
    public long add(State state, long cost) {
        int size = end(state) - first(state);
        if (size == 0 || (size < MAX_ENTRIES && get(state, end(state) - 1, TIME) != state.stampNanos)) {
            append(state);
        }
        log(state)[2 * (end(state) - 1) + TIME] = state.stampNanos;
        state.used = Math.min(Exact.MAX_DEBT, state.used + cost);
        return state.stampNanos;
    }

    @Override
    public void refund(State state, long receipt, long cost) {
        int end = end(state);
        int entry = firstAtLeast(state, TIME, 0, receipt);
        if (entry == end || get(state, entry, TIME) != receipt) {
            return;
        }
        long charged = costBefore(state, entry + 1) - costBefore(state, entry);
        long refunded = Math.min(cost, charged);
        long[] log = log(state);
        for (int later = entry + 1; later < end; later++) {
            log[2 * later + TOTAL_BEFORE] -= refunded;
        }
        state.used -= refunded;
        if (refunded == charged) {
            System.arraycopy(log, 2 * (entry + 1), log, 2 * entry, 2 * (end - entry - 1));
            setRange(state, first(state), end - 1);
        }
    }

    @Override
    void elapse(State state, long nowNanos) {
        int first = firstAtLeast(state, TIME, 0, nowNanos - windowNanos + 1);
        state.used -= costBefore(state, first);
        setRange(state, first, end(state));
    }

    @Override
    long nanosUntilFits(State state, long cost) {
        long excess = state.used + cost - permits;
        if (excess <= 0) {
            return 0;
        }
        int lastToLeave = firstAtLeast(state, TOTAL_BEFORE, get(state, first(state), TOTAL_BEFORE), excess) - 1;
        return Math.max(0, get(state, lastToLeave, TIME) + windowNanos - state.stampNanos);
    }

    /** A narrower window no longer holds the oldest entries. */
    @Override
    void convert(State state, Rule previous) {
        elapse(state, state.stampNanos);
    }

    private static void append(State state) {
        int first = first(state);
        int size = end(state) - first;
        long total = size == 0 ? 0 : get(state, first, TOTAL_BEFORE) + state.used;
        long[] log = log(state);
        int room = log.length / 2;
        if (end(state) == room || room > 4 * (size + 1)) {
            state.series = new long[2 * (size + size / 2 + 1)];
            System.arraycopy(log, 2 * first, state.series, 0, 2 * size);
            first = 0;
        }
        log(state)[2 * (first + size) + TOTAL_BEFORE] = total;
        setRange(state, first, first + size + 1);
    }

    /** Returns the cost of the window's entries before this one, which may be the end. */
    private static long costBefore(State state, int entry) {
        return entry == end(state)
                ? state.used
                : get(state, entry, TOTAL_BEFORE) - get(state, first(state), TOTAL_BEFORE);
    }

    /** Returns the first entry whose field, less the base, reaches the value. A running total may have wrapped. */
    private static int firstAtLeast(State state, int field, long base, long value) {
        int low = first(state);
        int high = end(state);
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (get(state, middle, field) - base >= value) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    private static long get(State state, int entry, int field) {
        return log(state)[2 * entry + field];
    }

    private static long[] log(State state) {
        return state.series == null ? EMPTY : state.series;
    }

    private static int first(State state) {
        return (int) (state.carry >>> Integer.SIZE);
    }

    private static int end(State state) {
        return (int) state.carry;
    }

    private static void setRange(State state, int first, int end) {
        state.carry = ((long) first << Integer.SIZE) | end;
    }
}
