package dev.ratelimit.spring.internal.properties;

import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The database store's settings.
 *
 * @param createTable Whether to create the table if it is missing.
 */
public record JdbcProperties(@DefaultValue("false") boolean createTable) {}
