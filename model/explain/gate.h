/* The verdict of --require-cause. */
#pragma once

#include "model/bench/timings.h"
#include "model/core/verdict.h"
#include "model/explain/comparison.h"

typedef struct {
    InputSpan inputs;
    const Comparisons *comparisons;
    bool is_filtered, has_rows;
    /* Of the first row that the filter keeps; NULL when there is none. */
    const Explanation *explanation;
    const MethodChange *row;
    const char *sentence;
} CauseEvidence;

Verdict explain_gate_cause(const CauseEvidence *evidence, const char *wanted, Arena *arena);
