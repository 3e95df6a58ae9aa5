/* The verdicts on CSE searches. Their reasons go into the arena. */
#pragma once

#include "model/core/verdict.h"
#include "model/cse/search.h"

typedef struct {
    const CseResults *results;
    const CseStanding *standings; /* of the benchmarks that were asked about */
    size_t count;
} CseJudged;

Verdict cse_gate_win(const CseJudged *judged, Arena *arena);
Verdict cse_gate_finished(const CseJudged *judged, Arena *arena);
bool cse_has_ended(const CseResults *results); /* every search, without an error; accepts NULL */
