/* Whether one set of launches is slower than another. docs/bench.md gives the method. */
#pragma once

#include "model/bench/bench.h"

/* The chance that a bound of an interval is wrong. */
#define BENCH_ALPHA 0.05
/* With fewer launches a side, no rank test reaches that level. */
enum { FEWEST_LAUNCHES = 3, MOST_LAUNCHES_ADVISED = 100 };

typedef struct {
    double threshold;    /* a fraction of the time */
    double floor_ns;     /* a smaller difference is no change */
    double launch_noise; /* the deviation between launches, where it cannot be measured; INFINITY
                            assumes nothing */
    double allocation_threshold;
    bool noise_is_given; /* so it holds for a lone launch, whatever the other side shows */
} BenchRules;

#define BENCH_DEFAULT_RULES ((BenchRules){0.05, 1, 0.10, 0.15, false})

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

/* What is compared of each launch. */
typedef enum { OF_QUARTILE, OF_MEDIAN, OF_MEAN, OF_TAIL } BenchFigure;

typedef struct {
    const BenchLaunch *items;
    size_t count;
} BenchLaunches;

typedef struct {
    BenchChange change;
    double ratio, low, high; /* subject over base; NaN with a time of 0 */
    double median_ratio, tail_ratio;
    BenchFigure figure; /* of the ratio: the lower quartile, unless the medians decided or a summary
                           lacks it */
    double subject_ns, base_ns; /* that figure of a typical launch */
    BenchBasis basis;
    bool within_floor;      /* the same only because the difference is under the floor */
    bool tail_only;         /* the medians or the tails changed, and the lower quartiles did not */
    size_t launches_needed; /* on each side, when unsure; at most MOST_LAUNCHES_ADVISED */
} BenchJudgement;

/* Gives slower, faster, same or unsure. Each side has at least one launch. `comparisons` is the
 * number of cases that are judged together, any of which could raise a false alarm. */
BenchJudgement bench_judge(BenchLaunches subject, BenchLaunches base, const BenchRules *rules,
                           size_t comparisons);
const char *bench_figure_name(BenchFigure figure);   /* "median" */
const char *bench_change_name(BenchChange change);   /* as in JSON */
const char *bench_change_phrase(BenchChange change); /* after a count, for people */
