/* Hands the events of the runtime and of EventSources to the decoders. Their stacks come after
 * them, so until the end an event's raw stack is the number of its owner in a join, plus 1. */
#pragma once

#include "loaders/clr/consumer.h"
#include "loaders/etl/catalog.h"
#include "loaders/etl/stack_join.h"

/* An event that came before its provider's manifest. It points to copies. */
typedef struct {
    RuntimeEvent event;
    Cursor payload;
    uint32_t layout;
} EarlyEvent;

/* Set `catalog` and `join`, and give the consumer its decoders. */
typedef struct {
    Catalog *catalog;
    StackJoin join;
    EventConsumer consumer;
    ARRAY(EventRoute) routes; /* one has no name while its layout is not described */
    Map route_by_layout;
    ARRAY(EarlyEvent) early;
    Arena copies;
} ProviderEvents;

void provider_events_read(ProviderEvents *events, const EtlEvent *event, uint32_t layout,
                          uint32_t thread);
void provider_events_read_early(ProviderEvents *events); /* after catalog_publish */
void provider_events_finish(ProviderEvents *events, const Loading *loading,
                            const AddressSpace *space, bool trusts_stacks);
void provider_events_free(ProviderEvents *events);
