/* The best-first search. Its next step follows from the experiments alone, so a run can stop and
 * resume anywhere, and a reader can tell how far it is. */
#pragma once

#include "model/cse/figures.h"

typedef struct {
    CseStepKind kind;
    uint32_t index; /* of the experiment; NO_ID for the expansion that queues mask 0 */
    uint64_t masks[CSE_MOST_BITS];
    size_t mask_count;
} CseStep;

CseStep cse_next_step(const CseBenchmark *benchmark, size_t budget);
size_t cse_count(const CseBenchmark *benchmark, CseState state);
/* That the search can time, the default included. */
double cse_most_masks(const CseBenchmark *benchmark, size_t budget);
/* Whether it had fewer launches than the plan's, because it could not be a win, or not the best. */
bool cse_was_dropped(const CseBenchmark *benchmark, uint32_t index);
/* Whether its launches so far beat the threshold by more than their noise. */
bool cse_is_clear_winner(const CseBenchmark *benchmark, uint32_t index);

/* Replays the reference tool's search over its rows: gives each its parent, and queues what that
 * search would try next. */
void cse_replay_reference(CseBenchmark *benchmark);

typedef enum {
    STANDING_WIN,
    STANDING_NO_WIN,
    STANDING_UNSURE,
    STANDING_UNFINISHED,
    STANDING_SKIPPED,
    STANDING_ERROR,
    STANDING_COUNT
} CseStandingKind;

/* How a benchmark ended, or how far it is. */
typedef struct {
    CseStandingKind kind;
    uint32_t best; /* or NO_ID */
    CseFigures figures;
    const char *reason; /* with the mask and the interval, but not the benchmark's name */
    const CseBenchmark *benchmark;
} CseStanding;

CseStanding cse_standing(const CseResults *results, const CseBenchmark *benchmark, Arena *arena);
const char *cse_standing_name(CseStandingKind kind);
