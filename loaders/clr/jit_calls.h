/* What the JIT's events say about who calls whom, for callees that no sample shows. */
#pragma once

#include "loaders/clr/address_space.h"
#include "loaders/clr/runtime_events.h"

/* A method is first compiled on the thread that calls it, so the event's stack ends in a caller.
 * Call it once the methods are published. */
void jit_calls_find_callers(const RuntimeEvents *events, const AddressSpace *space,
                            const RawStacks *raw);
