/* Hands each event to the decoders that have a row for it. */
#pragma once

#include "loaders/clr/decoder.h"

typedef struct {
    const DecoderRow *row;
    void *state;
} EventReading;

/* Where the events of one type go. */
typedef struct {
    EventType type;
    uint32_t first, count; /* a run of the consumer's readings */
    bool wants_stack;
    const char *sole_measure; /* if it has one row, that row's */
} EventRoute;

typedef struct {
    const EventDecoder *decoder;
    void *state;
} StartedDecoder;

/* Starts zeroed. */
typedef struct {
    ARRAY(StartedDecoder) decoders;
    ARRAY(EventReading) readings;
    MethodEvents *methods;
    Arena states;
    uint64_t damaged_events;
} EventConsumer;

/* Add the decoders before the first route is made. */
void consumer_add(EventConsumer *consumer, const EventDecoder *decoder, void *state);
void consumer_add_all(EventConsumer *consumer); /* those that every loaded trace needs */
EventRoute consumer_route(EventConsumer *consumer, const Names *names, EventType type);

static inline void consumer_read(EventConsumer *consumer, const EventRoute *route,
                                 const RuntimeEvent *event, Cursor payload)
{
    bool damaged = false;
    for (uint32_t i = 0; i < route->count; i++) {
        const EventReading *reading = &consumer->readings.items[route->first + i];
        /* Copied whole, it would stall on the narrower stores that have just made it. */
        Cursor own = cursor_on(payload.data, payload.size);
        own.pos = payload.pos;
        own.failed = payload.failed;
        reading->row->read(reading->state, event, &own);
        damaged |= own.failed;
    }
    consumer->damaged_events += damaged;
}

/* Once `space` is complete: ends the decoders, and resolves the stacks of every measure so far. */
void consumer_finish(EventConsumer *consumer, const Loading *loading, const AddressSpace *space,
                     const RawStacks *raw);
void consumer_free(EventConsumer *consumer);
