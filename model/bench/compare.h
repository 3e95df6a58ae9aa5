/* Pairs the cases of two sides, and judges each pair. */
#pragma once

#include "model/bench/pool.h"

typedef ARRAY(const BenchSeries *) BenchSeriesList;

typedef enum {
    ALLOCATION_UNMEASURED,
    ALLOCATION_SAME,
    ALLOCATION_LESS,
    ALLOCATION_UNSURE,
    ALLOCATION_MORE,
    ALLOCATION_CHANGE_COUNT
} AllocationChange;

typedef struct {
    const BenchSeries *subject, *base; /* one of them may be NULL */
    BenchJudgement time;
    AllocationChange allocation;
    unsigned doubts; /* of either side, and of the pair */
    /* Why its figures may hide a regression. Each is NULL or false where there is no such cause. */
    const Input *shared;         /* of the subject, with measurements that the base has too */
    const BenchSeries *namesake; /* of the base, for an added case that is spelt almost alike */
    bool other_hardware;         /* one side ran on hardware that the other did not */
    bool debug_base;             /* a debug build in the base stands against a release build */
    bool latest_is_slower;       /* the reports since a side's last step are; the pool is not */
} BenchPair;

typedef enum {
    PAIR_SAME_JOBS, /* two runs of one suite */
    PAIR_ANY_JOBS,  /* the base has one job, and the jobs are meant to differ */
} BenchPairing;

typedef struct {
    ARRAY(BenchPair) pairs; /* in the subject's order, then the removed cases */
    BenchRules rules;
    size_t judged; /* pairs with times on both sides */
    size_t changes[BENCH_CHANGE_COUNT];
    size_t allocations[ALLOCATION_CHANGE_COUNT];
    size_t lone_launches; /* judged pairs with one launch on a side */
    size_t assumed_noise; /* those whose interval rests on the rules' launch noise */
    unsigned doubts;
} BenchComparison;

/* Borrows the series. Free the result with ARRAY_FREE(comparison.pairs). */
BenchComparison bench_compare(const BenchSeriesList *subject, const BenchSeriesList *base,
                              BenchPairing pairing, const BenchRules *rules);
/* The subject's series, or the base's for a removed case. */
const BenchSeries *bench_pair_series(const BenchPair *pair);
const char *allocation_change_name(AllocationChange change); /* NULL when unmeasured */
