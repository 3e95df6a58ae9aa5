#pragma once

#include "model/bench/compare.h"
#include "model/explain/explain.h"

/* One program or benchmark, on both sides. */
typedef struct {
    const char *name;       /* "" for the only program */
    const char *short_name; /* for people */
    const char *benchmark;  /* the value of --benchmark that opens it; NULL for a program */
    bool is_timed;
    BenchJudgement timing;
    double base_ns; /* for one operation */
    bool is_traced; /* on both sides; without that there is no explanation */
    Explanation explanation;
} Contest;

typedef ARRAY(Contest *) Contests;

static inline bool contest_has_changed(const Contest *contest)
{
    return contest->explanation.blames.count ||
           (contest->is_timed && contest->timing.change < BENCH_UNSURE);
}
