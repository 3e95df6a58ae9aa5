#pragma once

#include "model/core/array.h"
#include "model/core/text.h"

/* In rising order of rank: the status of several verdicts is the highest. */
typedef enum { STATUS_NONE, STATUS_PASS, STATUS_INCONCLUSIVE, STATUS_FAIL } Status;

typedef struct {
    const char *id; /* such as "coverage.require-r2r" */
    Status status;
    const char *reason; /* one sentence, with the figures */
} Verdict;

typedef ARRAY(Verdict) Verdicts;

const char *status_name(Status status); /* as in JSON */
Status verdicts_status(const Verdicts *verdicts);
void verdicts_withhold_passes(Verdicts *verdicts,
                              const char *reason); /* each becomes inconclusive */

/* Moves the reason into the arena. */
static inline Verdict verdict_conclude(const char *id, Status status, Text *reason, Arena *arena)
{
    Verdict verdict = {id, status, arena_strdup(arena, text_str(reason))};
    text_free(reason);
    return verdict;
}
