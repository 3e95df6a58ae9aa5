/* Lists single events by reading the log again. */
#pragma once

#include "loaders/clr/address_space.h"
#include "loaders/etl/catalog.h"
#include "loaders/etl/machine.h"

typedef struct {
    EtlLog log;
    Catalog *catalog;
    Machine machine;
    AddressSpace space;
    bool trusts_stacks;
} EtlKnowledge;

/* Takes all that `known` holds. */
EventReader *etl_event_reader(Trace *trace, const EtlKnowledge *known);
