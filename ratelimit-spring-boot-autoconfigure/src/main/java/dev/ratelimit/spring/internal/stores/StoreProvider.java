package dev.ratelimit.spring.internal.stores;

import dev.ratelimit.internal.config.ConfigurationException;
import dev.ratelimit.internal.config.Setting;
import dev.ratelimit.internal.policy.StoreKind;
import dev.ratelimit.internal.store.Store;

/** A bean that can open one kind of store. It is asked only once a policy names that kind. */
public interface StoreProvider {
    StoreKind kind();

    /** Opens the store whether or not its server is up, or throws a {@link ConfigurationException} about the setting. */
    Store open(Setting store);
}
