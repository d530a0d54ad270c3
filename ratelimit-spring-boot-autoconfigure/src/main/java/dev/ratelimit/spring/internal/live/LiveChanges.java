package dev.ratelimit.spring.internal.live;

import dev.ratelimit.internal.config.ConfigurationException;
import dev.ratelimit.internal.config.Text;
import dev.ratelimit.internal.engine.Stores;
import dev.ratelimit.internal.policy.Policy;
import dev.ratelimit.spring.internal.policies.Catalog;
import dev.ratelimit.spring.internal.properties.RateLimitProperties;
import java.time.Duration;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Operators' changes. Each is checked whole, or else throws a {@link ConfigurationException} and changes nothing. It
 * applies on this node whatever the store's state, and reaches the others through {@link #followFleet}.
 */
public final class LiveChanges {
    public static final Duration POLL_INTERVAL = Duration.ofMillis(500);

    private static final Logger LOG = LoggerFactory.getLogger(LiveChanges.class);

    private final Catalog catalog;
    private final Stores stores;
    private final FleetCopy fleet = new FleetCopy();

    /** What was last put to the catalog, of which {@link #inForce} is the part that is valid on this node. */
    private Overrides tried = Overrides.NONE;

    private volatile Overrides inForce = Overrides.NONE;
    private volatile Reach reach = Reach.NODE;

    public LiveChanges(Catalog catalog, Stores stores) {
        this.catalog = catalog;
        this.stores = stores;
    }

    public Reach changeMode(String mode, String who) {
        return change(Overrides.APPLICATION, Map.of("mode", mode), "the application", who);
    }

    public Reach change(Policy policy, Map<String, String> values, String who) {
        return change(policy.name(), values, "policy '" + policy.name() + "'", who);
    }

    public Reach revert(Policy policy, String who) {
        return edit(all -> all.without(policy.name()), "undid the live changes to policy '" + policy.name() + "'", who);
    }

    public Reach revertAll(String who) {
        return edit(all -> Overrides.NONE, "undid all live changes", who);
    }

    public Map<String, String> ofApplication() {
        return inForce.of(Overrides.APPLICATION);
    }

    public Map<String, String> of(Policy policy) {
        return inForce.of(policy.name());
    }

    public Reach reach() {
        return reach;
    }

    public synchronized void followFleet() {
        reach = stores.opened().values().stream()
                .flatMap(store -> store.sharedSettings().stream())
                .findFirst()
                .map(shared -> fleet.exchange(shared) ? Reach.FLEET : Reach.PENDING)
                .orElse(Reach.NODE);
        if (!fleet.current().equals(tried)) {
            applyValidPart();
            LOG.warn("Another node changed the rate limits. Live changes now: {}", inForce);
        }
    }

    /** Follows new configuration, under which a shared change that this node had to ignore may be valid. */
    synchronized void reconfigure(RateLimitProperties refreshed) {
        catalog.reconfigure(refreshed);
        applyValidPart();
    }

    private Reach change(String owner, Map<String, String> values, String subject, String who) {
        return edit(
                all -> {
                    Overrides own = Overrides.NONE.with(owner, all.of(owner)).with(owner, values);
                    catalog.check(own.toSettings());
                    return all.with(owner, values);
                },
                "set " + Text.printable(values.toString()) + " on " + subject,
                who);
    }

    private synchronized Reach edit(UnaryOperator<Overrides> edit, String description, String who) {
        followFleet();
        fleet.replace(edit.apply(fleet.current()));
        applyValidPart();
        followFleet();
        LOG.warn("{} {} (reach: {})", who, description, Text.dashed(reach));
        return reach;
    }

    /** Nodes can differ in configuration, and one change that does not fit here must not hold up the kill switch. */
    private void applyValidPart() {
        tried = fleet.current();
        Overrides valid = Overrides.NONE;
        for (String owner : tried.owners()) {
            try {
                catalog.check(Overrides.NONE.with(owner, tried.of(owner)).toSettings());
                valid = valid.with(owner, tried.of(owner));
            } catch (ConfigurationException invalid) {
                LOG.error(
                        "Ignoring a shared change to '{}' on this node: {}",
                        Text.printable(owner),
                        invalid.getMessage());
                valid = valid.with(owner, inForce.of(owner));
            }
        }
        catalog.override(valid.toSettings());
        inForce = valid;
    }
}
