/* Replays the runtime's events in time order into modules, methods and code versions. */
#pragma once

#include "loaders/clr/address_space.h"
#include "loaders/clr/method_events.h"

/* Fills the trace, and fills and seals the runtime layer of `space`. */
void method_history_build(const MethodEvents *events, Trace *trace, AddressSpace *space);
/* Lets R2R code of unknown size reach from its entry point to the next. That is sound only when
 * the trace holds every entry point: from startup, with nothing lost. */
void method_history_extend_entry_points(Trace *trace, AddressSpace *space);
