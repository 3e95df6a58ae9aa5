/* The methods that account for the change between two sides. docs/explain.md gives the method. */
#pragma once

#include "model/explain/causes.h"

typedef struct {
    Ledger ledger;
    Audit audit;
    Yardstick yardstick;
    ARRAY(Blame) blames;   /* the largest change first */
    ARRAY(Blame) withheld; /* changes between two runs of one build that the machine could cause */
    bool has_samples;      /* on both sides; without them only the ledger is set */
    double remainder;      /* of the change, as a fraction of the base's whole */
} Explanation;

/* Takes over the runs, of which each side has one or more. It borrows the timing, which is NULL
 * unless a benchmark gives a ratio. */
Explanation explain(Runs runs, const ProfileSides *profiles, const BenchJudgement *timing);
void explanation_free(Explanation *explanation);
