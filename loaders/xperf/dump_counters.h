/* Pmc rows hold running totals for one processor, which only the context switch after them names.
 * What a counter gained between two switches belongs to the thread that was switched out. */
#pragma once

#include "loaders/export/export.h"

enum { MOST_WAITING_READINGS = 16 };

typedef struct {
    int64_t time;
    uint64_t tid;
    uint64_t values[MOST_HARDWARE_COUNTERS];
} CounterReading;

typedef struct {
    int64_t time;
    uint64_t cpu, new_tid, old_tid;
    Slice old_process; /* "name.exe (pid)" */
} ContextSwitch;

/* A zeroed one is empty. */
typedef struct {
    ARRAY(CounterReading) waiting, latest;
    IdList names; /* of the counters, in the trace's names */
    Map latest_by_cpu, interval_by_source;
    uint64_t readings, used, resets;
} DumpCounters;

void dump_counters_read(DumpCounters *counters, const CounterReading *reading);
void dump_counters_switch(DumpCounters *counters, Export *export, const ContextSwitch *event);
/* A source is given by its name or its number. */
NameId dump_counter_of_source(Names *names, Slice source);
/* Says in a note which readings could not be used, and frees the counters. */
void dump_counters_finish(DumpCounters *counters, Export *export);
