/* The verdict of --require-cause. */
#pragma once

#include "model/bench/timings.h"
#include "model/core/verdict.h"
#include "model/explain/contest.h"

typedef struct {
    InputSpan inputs;
    const Contests *contests;
    bool is_filtered, has_blames;
    /* Of the first blame that the filter keeps; NULL when there is none. */
    const Explanation *explanation;
    const Blame *blame;
    const char *sentence;
} CauseEvidence;

Verdict explain_gate_cause(const CauseEvidence *evidence, const char *wanted, Arena *arena);
