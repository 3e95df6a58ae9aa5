/* Hands the events of counters and heap dumps to their collectors. */
#pragma once

#include "loaders/clr/counter_events.h"
#include "loaders/clr/heap_events.h"
#include "loaders/nettrace/reader.h"

typedef enum { STATE_NONE, STATE_COUNTERS, STATE_HEAP } StateKind;

typedef struct {
    CounterEvents counters;
    HeapEvents heap;
} StateEvents;

StateEvents state_events_for(Trace *trace);
StateKind state_kind_of(const Names *names, const EventLayout *layout);
/* False when the payload is too short. */
bool state_events_add(StateEvents *events, StateKind kind, const NettraceReader *reader,
                      const NettraceEvent *event);
/* Completes the trace's counters and dumps, and frees the rest. */
void state_events_finish(StateEvents *events, const NettraceReader *reader);
