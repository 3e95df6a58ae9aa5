/* The reports of one side, as one series for each case and job. */
#pragma once

#include "model/bench/judge.h"
#include "model/workspace.h"

typedef enum {
    DOUBT_MODES = 1 << 0,
    DOUBT_DRIFT = 1 << 1,
    DOUBT_FEW = 1 << 2,
    DOUBT_DEBUG = 1 << 3,
    DOUBT_MACHINE = 1 << 4,
    DOUBT_RUNTIME = 1 << 5,
    DOUBT_JOINED = 1 << 6, /* the job ran several launches, and the report does not part them */
    DOUBT_JOB = 1 << 7,    /* paired with a case of another job */
    DOUBT_TAIL = 1 << 8,
    DOUBT_STEP = 1 << 9, /* the pooled reports are not alike */
    DOUBT_PARTIAL = 1 << 10,
    DOUBT_SHARED = 1 << 11,   /* the same measurements stand on both sides */
    DOUBT_SPELLING = 1 << 12, /* added, and named almost as a case of the base */
    DOUBT_MEAN = 1 << 13,     /* a report gives only the mean */
} BenchDoubt;

/* A case in one report. */
typedef struct {
    const Input *input;
    const BenchCase *result;
} BenchRun;

typedef struct {
    const BenchCase *first; /* for its names and its job */
    uint64_t key;           /* equal for the same case and job in another pool */
    ARRAY(BenchRun) runs;   /* in the order of the inputs */
    BenchLaunches launches; /* of all runs; without any, the figures are NaN */
    size_t failed_runs;
    Sorted values;                /* every iteration; none when the reports have only summaries */
    double samples, mean, median; /* like the quartile, NaN where a summary lacks it */
    Bounds median_bounds;         /* between launches; of a lone launch, between its iterations */
    double quartile;              /* the median of the launches' lower quartiles */
    double allocated;             /* the median of the runs */
    Bounds allocated_range;
    unsigned doubts;
} BenchSeries;

typedef struct {
    Arena arena;
    ARRAY(BenchSeries) series; /* in the order of their first runs */
    InputList inputs;          /* those that count */
    InputList repeats;         /* those that only repeat runs of the others */
} BenchPool;

/* Every input holds a report. A run that is given twice, even by two exporters, counts once. */
BenchPool bench_pool(const Input *const *inputs, size_t count);
void bench_pool_free(BenchPool *pool);
/* The median, or else the mean. */
double bench_series_time(const BenchSeries *series);
bool bench_same_run(BenchRun a, BenchRun b);
/* DOUBT_MACHINE and DOUBT_RUNTIME, where they apply. */
unsigned bench_runs_differ(BenchRun a, BenchRun b);
/* 1 if the iterations grew slower through the launch, -1 if faster, otherwise 0. */
int bench_drift(const BenchLaunch *launch);
