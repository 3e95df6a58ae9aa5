/* Lists the single events of a NetTrace file by reading it again. */
#pragma once

#include "loaders/clr/address_space.h"
#include "loaders/io/origin.h"

/* Takes over `space` and `kind_by_layout`. `bytes` is how much of the file was loaded. */
NEVER_NULL EventReader *nettrace_event_reader(Trace *trace, const Origin *origin, uint64_t bytes,
                                              AddressSpace space, IdList kind_by_layout);
