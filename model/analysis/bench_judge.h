/* Whether one set of launches is slower than another. docs/bench.md gives the method. */
#pragma once

#include "model/bench.h"

/* The chance that a bound of an interval is wrong. */
#define BENCH_ALPHA 0.05
enum { MOST_LAUNCHES_ADVISED = 100 };

typedef struct {
    double threshold;    /* a fraction of the time */
    double floor_ns;     /* a smaller difference is no change */
    double launch_noise; /* the deviation between launches, where it cannot be measured */
    double allocation_threshold;
} BenchRules;

#define BENCH_DEFAULT_RULES ((BenchRules){0.05, 1, 0.10, 0.15})

/* In the order of how much each needs a look. */
typedef enum {
    BENCH_SLOWER,
    BENCH_FAILED,
    BENCH_REMOVED,
    BENCH_FASTER,
    BENCH_UNSURE,
    BENCH_ADDED,
    BENCH_SAME,
    BENCH_CHANGE_COUNT
} BenchChange;

/* What an interval rests on. */
typedef enum { BASIS_RANKS, BASIS_SPREAD, BASIS_ASSUMED_NOISE } BenchBasis;

typedef struct {
    const BenchLaunch *items;
    size_t count;
} BenchLaunches;

typedef struct {
    BenchChange change;
    double ratio, low, high; /* subject over base, of lower quartiles; NaN with a time of 0 */
    double median_ratio, tail_ratio;
    BenchBasis basis;
    bool within_floor;      /* the same only because the difference is under the floor */
    bool tail_only;         /* the medians or the tails changed, and the lower quartiles did not */
    size_t launches_needed; /* on each side, when unsure; at most MOST_LAUNCHES_ADVISED */
} BenchJudgement;

/* Gives slower, faster, same or unsure. Each side has at least one launch. `comparisons` is the
 * number of cases that are judged together, any of which could raise a false alarm. */
BenchJudgement bench_judge(BenchLaunches subject, BenchLaunches base, const BenchRules *rules,
                           size_t comparisons);
const char *bench_change_name(BenchChange change); /* as in JSON */
