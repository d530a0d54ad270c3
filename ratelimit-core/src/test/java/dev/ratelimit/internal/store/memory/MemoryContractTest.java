package dev.ratelimit.internal.store.memory;

import dev.ratelimit.internal.store.FullStoreContract;
import dev.ratelimit.internal.store.Store;

class MemoryContractTest extends FullStoreContract {
    @Override
    protected Store open() {
        return rig.memory;
    }
}
