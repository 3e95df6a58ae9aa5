/* A reader that counts its events, and hands them to the decoders. */
#pragma once

#include "loaders/clr/consumer.h"
#include "loaders/nettrace/reader.h"

typedef struct {
    EventRoute route;
    uint64_t count;
    uint8_t opcode;
} LayoutUse;

typedef struct {
    NettraceReader reader;
    EventConsumer consumer;
    ARRAY(LayoutUse) uses; /* of each of the reader's layouts */
    EventNeeds needs;
} NettraceEvents;

/* `events` starts zeroed but for the consumer's decoders, and must not move. */
void nettrace_events_init(NettraceEvents *events, Trace *trace);
void nettrace_events_free(NettraceEvents *events);
