package dev.ratelimit.internal.algorithm;

/** {@code used} is the window's count, and {@code carry} the time when the window ends. */
final class FixedWindow extends Window {
    private final WindowCalendar calendar;

    FixedWindow(RuleSpec spec) {
        super(spec);
        this.calendar = new WindowCalendar(spec.limit(), spec.zone());
    }

    @Override
    public void start(State state, long nowNanos) {
        super.start(state, nowNanos);
        state.carry = calendar.endNanos(nowNanos);
    }

    @Override
    public long add(State state, long cost) {
        state.used = Math.min(Exact.MAX_DEBT, state.used + cost);
        return state.stampNanos;
    }

    @Override
    public void refund(State state, long receipt, long cost) {
        if (calendar.endNanos(receipt) == state.carry) {
            state.used = Math.max(0, state.used - cost);
        }
    }

    @Override
    void convert(State state, Rule previous) {
        state.carry = calendar.endNanos(state.stampNanos);
    }

    @Override
    void elapse(State state, long nowNanos) {
        if (nowNanos >= state.carry) {
            start(state, nowNanos);
        }
    }

    @Override
    long nanosUntilFits(State state, long cost) {
        return state.used + cost <= permits ? 0 : state.carry - state.stampNanos;
    }
}
