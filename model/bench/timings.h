/* The launches of one workload under one condition, from benchmark reports or harness results. */
#pragma once

#include "model/bench/pool.h"
#include "model/core/t_bounds.h"

typedef struct {
    const Input *const *items;
    size_t count;
} InputSpan;

typedef struct {
    Moments logs;            /* of each launch's lower quartile, as in bench */
    const HarnessMode *mode; /* NULL for a benchmark, which has runs */
    const BenchRun *runs;
    size_t run_count;
} Timing;

typedef struct {
    double ratio, low, high;
} TimeRatio;

/* A workload is a case or a plan, by its whole name or else by a pattern. A condition is a job, a
 * parameter such as Dose=2, or a mode. Either may be NULL where the inputs leave no choice. Fails
 * unless that picks one series, of enough launches that all ended well. */
bool timing_find(InputSpan inputs, const char *workload, const char *condition, Timing *timing,
                 Arena *arena, Error *error);
/* Whether some run is in both, if only as a copy of its file. */
bool timings_share_runs(const Timing *a, const Timing *b);
/* Of the geometric means, with its one-sided 95% bounds. */
TimeRatio timing_ratio(const Timing *subject, const Timing *base);
