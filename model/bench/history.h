/* One case through many reports, and where its time stepped. */
#pragma once

#include "model/bench/pool.h"

/* Something that happened on a date, such as the update of a profile. */
typedef struct {
    int64_t date; /* seconds since 1970 */
    const char *label;
} BenchMark;

typedef ARRAY(BenchMark) BenchMarks;

/* A run, or a mark between runs. */
typedef struct {
    BenchRun run;          /* zeroed for a mark */
    const BenchMark *mark; /* NULL for a run */
    double quartile;       /* of the run's launches; NaN for a failed run or a mark */
    double time;           /* the same, or the median or mean of a summary that lacks it */
    bool stepped;          /* the time changed with this run */
    BenchJudgement step;   /* if so: the runs from here, over the runs before */
} BenchPoint;

typedef struct {
    ARRAY(BenchPoint) points; /* oldest first; the caller frees them */
    size_t steps;
    const BenchPoint *last_step; /* NULL without steps */
    bool by_date;                /* every title has a date; otherwise the order is the inputs' */
} BenchHistory;

/* `histories` is how many are searched together. Borrows the marks, which may be NULL and may come
 * in any order: each goes before the first run that is not older. */
BenchHistory bench_history(const BenchSeries *series, const BenchMarks *marks,
                           const BenchRules *rules, size_t histories);
/* The launches since the last step, or all of them. The caller frees the items. */
BenchLaunches bench_latest_launches(const BenchSeries *series, const BenchRules *rules,
                                    size_t histories);
