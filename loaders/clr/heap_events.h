/* Collects the events in which the runtime dumps its heap. */
#pragma once

#include "loaders/clr/runtime_events.h"

typedef struct ProcessHeap ProcessHeap;

/* Start it with the trace, and the rest zeroed. */
typedef struct {
    Trace *trace;
    ARRAY(ProcessHeap *) by_process;
} HeapEvents;

bool heap_events_wanted(RuntimeProvider provider, uint32_t id);
/* False when the payload is too short for its event. */
bool heap_events_add(HeapEvents *events, const RuntimeEventHeader *header, Cursor payload);
/* Adds the dumps to the trace, and frees the rest. */
void heap_events_finish(HeapEvents *events, bool trace_lost_events);
