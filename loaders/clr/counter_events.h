/* Collects EventCounters and Metrics events. Their fields are found by name, since each version of
 * the runtime adds some. */
#pragma once

#include "loaders/clr/fields.h"
#include "model/trace/trace.h"

/* Start it with the trace, and the rest zeroed. */
typedef struct {
    Trace *trace;
    Map series_by_identity, descriptions, problems;
    bool metrics_started;
} CounterEvents;

bool counter_events_wanted(Slice provider, Slice event);
/* False when the payload lacks what its event must have. */
bool counter_events_add(CounterEvents *events, NameId provider, NameId event, uint32_t process,
                        int64_t time, const EventFields *fields);
/* Completes the trace's counters, and frees the rest. */
void counter_events_finish(CounterEvents *events);
