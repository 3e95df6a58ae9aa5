/* Adds up hardware counters. Each result is a table with a row for each of the things asked for and
 * a column for each counter of the trace; the caller frees it. */
#pragma once

#include "model/cost/centers.h"
#include "model/trace/scope.h"

typedef struct {
    double events;   /* NAN when the counter cannot tell */
    double samples;  /* NAN when the events were counted */
    double prorated; /* events of time slices that lie partly outside, shared out by time */
} CounterSum;

bool hardware_has_counters(const Trace *trace);

/* These take a counter that is both counted and sampled as counted. `ranges` take the place of
 * the scope's, and are in order and apart. */
CounterSum *hardware_sum_by_range(const Trace *trace, const Scope *scope, const TimeRanges *ranges);
CounterSum *hardware_sum_by_thread(const Trace *trace, const Scope *scope);
CounterSum *hardware_sum(const Trace *trace, const Scope *scope); /* one row */

/* Only samples know their function. The last row, past the centers, is the total. With `inclusive`,
 * a sample counts once for each center on its stack. */
CounterSum *hardware_sum_by_center(const Trace *trace, const Scope *scope, Centers *centers,
                                   bool inclusive);

void hardware_sums_add(CounterSum *into, const CounterSum *from, size_t counters);
