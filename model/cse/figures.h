/* What the launches of a CSE search show. docs/cse.md gives the method. */
#pragma once

#include "model/cse/cse.h"

/* The best is measured again until the answer is clear, in at most so many rounds. */
enum { CSE_REMATCH_ROUNDS = 3 };
/* Of each side in a trial: the fewest with which a rank test can decide. */
enum { CSE_TRIAL_LAUNCHES = 4 };
/* A machine that is noisier than this also drifts, and an earlier default is no baseline. */
#define CSE_HIGH_NOISE 0.05

typedef struct {
    double time;
    double ratio, low, high; /* over the default's time on the same host */
    size_t launches;
} CseFigures;

/* From the search's own launches, which rank the experiments. A duplicate has its original's. */
CseFigures cse_search_figures(const CseBenchmark *benchmark, uint32_t index);
/* The same, unless it was measured again: picking the best of many flatters the first figure. */
CseFigures cse_figures(const CseBenchmark *benchmark, uint32_t index);
/* Those of every experiment, for a table. Launches from another minute or host are not comparable,
 * so each time is the default's, times the ratio. */
NEVER_NULL CseFigures *cse_row_figures(const CseBenchmark *benchmark, Arena *arena);
/* The fastest experiment other than the default, or NO_ID. */
uint32_t cse_best(const CseBenchmark *benchmark);

/* A robust deviation of the times, as a fraction; NaN for fewer than two. */
double cse_deviation(const double *times, size_t count);
/* The same between the launches of one experiment, pooled over the benchmark. */
double cse_noise(const CseBenchmark *benchmark);

typedef enum { OUTCOME_WIN, OUTCOME_NO_WIN, OUTCOME_UNSURE } CseOutcome;

/* What measuring the experiment again has shown so far. */
CseOutcome cse_rematch_outcome(const CseBenchmark *benchmark, uint32_t index);

/* Of adding one bit, over the pairs of timed masks that differ in that bit alone. */
typedef struct {
    size_t pairs;
    double ratio, least, most; /* the geometric mean, and the extremes */
} CseEffect;

void cse_effects(const CseBenchmark *benchmark, CseEffect effects[CSE_MOST_BITS]);
