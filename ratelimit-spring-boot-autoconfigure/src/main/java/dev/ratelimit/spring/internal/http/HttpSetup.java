package dev.ratelimit.spring.internal.http;

import dev.ratelimit.spring.RefusalCustomizer;
import dev.ratelimit.spring.internal.policies.Catalog;
import dev.ratelimit.spring.internal.request.RequestSetup;
import java.util.List;
import java.util.function.Supplier;

/**
 * What every limited request of an application shares. */
public record HttpSetup(
        Catalog catalog,
        RequestSetup requests,
        RateLimitFields fields,
        Supplier<List<RefusalCustomizer>> customizers) {}
