/* The verdicts that a study adds to those of its gates. */
#pragma once

#include "model/study/study.h"

typedef struct {
    Arena *arena;
    Notes *warnings; /* gets one for each outcome that is not as it was */
    size_t differences;
    const char *first; /* of those */
} BundleReplay;

/* Holds today's outcomes against those that a bundle recorded. */
Verdict study_gate_replay(const BundleSeal *seal, const StudyOutcomes *outcomes,
                          BundleReplay *replay);
/* For a gate whose `key` states a claim, and whose command gave no verdict. */
Verdict study_gate_unjudged(const StudyGate *gate, const char *key, Arena *arena);
