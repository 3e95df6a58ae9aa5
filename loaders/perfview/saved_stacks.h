/* The samples of a PerfView stack source, whether it was XML or JSON. */
#pragma once

#include "loaders/export/stack_walk.h"

typedef struct {
    Export export;
    size_t count, idle_count;
    double first_metric;
    bool metrics_differ, lacks_times;
    bool names_cpu_threads; /* "Thread (1) CPU=5ms": it was made from an ETL trace with samples */
} SavedStacks;

void saved_stacks_step(SavedStacks *stacks, StackWalk *walk, Slice frame, CodeKind tier);
/* `time_ms` is NAN when absent. The error has no place in it. */
bool saved_stacks_add(SavedStacks *stacks, StackWalk walk, double time_ms, double metric,
                      Error *error);
/* Reads a time or a metric. */
bool saved_stacks_number(const char *name, const char *text, double *value, Error *error);
/* Settles the unit and the times, then finishes the export. */
bool saved_stacks_finish(SavedStacks *stacks, bool ok);
