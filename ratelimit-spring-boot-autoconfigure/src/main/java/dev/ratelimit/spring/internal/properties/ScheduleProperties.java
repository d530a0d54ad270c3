package dev.ratelimit.spring.internal.properties;

import org.jspecify.annotations.Nullable;

/**
 * One schedule.
 *
 * @param limit Limit while the schedule is in force, or unlimited.
 * @param from First day, such as 2027-11-26, or the time at which it starts, such as 2027-11-26 09:00.
 * @param until Last day, or the time at which it ends.
 * @param hours Daily hours, such as 22:00-06:00.
 * @param zone Time zone of the dates and hours. Defaults to the policy's zone, or UTC.
 * @param capacity Most tokens that a token bucket holds.
 * @param burst Number of requests that a leaky bucket queues.
 */
public record ScheduleProperties(
        @Nullable String limit,
        @Nullable String from,
        @Nullable String until,
        @Nullable String hours,
        @Nullable String zone,
        @Nullable String capacity,
        @Nullable String burst) {}
