/* How long work tells its progress, and learns that it is no longer wanted. Only the explorer
 * cancels work, from a thread that watches the keys. */
#pragma once

#include <stddef.h>

#include "model/core/progress.h"

typedef enum {
    WORK_WANTED,
    WORK_CANCELLED, /* the page stays in use, so what it keeps must still come out right */
    WORK_DISCARDED, /* the page that is being built will be thrown away */
} WorkState;

void work_set_state(WorkState state);
/* Sets it at that report from now, counting from 1, so that a test can cancel at every point. */
void work_set_state_at(WorkState state, size_t report);
WorkState work_state(void);
double
work_share_done(void); /* of the loop that reported last, or NAN; setting a state resets it */
WorkState work_report(size_t done, size_t total);
/* The same for a source, which they stop when work_goes_on and work_is_kept would. */
extern const Progress WORK_PROGRESS, KEPT_WORK_PROGRESS;

enum { WORK_STRIDE = 1024 };

/* For each round of a long loop. False when the loop should end. */
static inline bool work_goes_on(size_t done, size_t total)
{
    return done % WORK_STRIDE || work_report(done, total) == WORK_WANTED;
}

/* The same, for a loop whose result a page may keep. */
static inline bool work_is_kept(size_t done, size_t total)
{
    return done % WORK_STRIDE || work_report(done, total) != WORK_DISCARDED;
}
