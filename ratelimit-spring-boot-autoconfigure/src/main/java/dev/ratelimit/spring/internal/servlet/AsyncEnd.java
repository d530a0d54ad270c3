package dev.ratelimit.spring.internal.servlet;

import dev.ratelimit.internal.engine.Ending;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;

/** Ends an asynchronous request. The container calls {@link #onComplete} last, also after a timeout or an error. */
record AsyncEnd(ServletLimitedRequest request) implements AsyncListener {
    @Override
    public void onComplete(AsyncEvent event) {
        request.end();
    }

    @Override
    public void onTimeout(AsyncEvent event) {
        request.fail(Ending.FAILED);
    }

    @Override
    public void onError(AsyncEvent event) {
        request.fail(Ending.ABANDONED);
    }

    /** The container forgets its listeners when a request goes asynchronous again. */
    @Override
    public void onStartAsync(AsyncEvent event) {
        event.getAsyncContext().addListener(this);
    }
}
