/* What the garbage collector cost within a scope. */
#pragma once

#include "model/runtime/topics.h"
#include "model/trace/scope.h"

/* The runtime hands out and clears a gigabyte a second at the least. */
#define GC_MOST_NS_FOR_A_BYTE 1.0

/* A figure that the trace does not give is NAN. Times are in ns, and sizes in bytes. */
typedef struct {
    Recorded recorded;
    IdList collections; /* that start in the scope, in the log's order */
    IdList pauses;      /* that reach into it, the longest first */
    size_t by_generation[GEN_2 + 1], background, induced;
    size_t missing;   /* collections whose numbers were skipped */
    size_t processes; /* that collected; of several, the next three are of the one paused most */
    uint32_t process;
    double watched; /* the time for which its events were recorded */
    double share;   /* of that time, paused */
    double paused, longest, median, p99;
    double paused_outside;             /* in pauses that belong to no collection */
    double allocated, allocation_rate; /* bytes a second */
    bool allocations_are_sampled;      /* otherwise they follow from the sizes of the heap */
    double peak_heap, last_heap;
    uint32_t least_heaps, most_heaps; /* 0 when unknown */
} GcFigures;

GcFigures gc_figures(const Trace *trace, const Scope *scope);
void gc_figures_free(GcFigures *figures);
/* In equal steps over the whole trace: the share of each that was paused, and the heap's size. */
void gc_timeline(const Trace *trace, const Scope *scope, size_t steps, double *paused,
                 double *heap);
