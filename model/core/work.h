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
WorkState work_state(void);
double
work_share_done(void); /* of the loop that reported last, or NAN; setting a state resets it */
WorkState work_report(size_t done, size_t total);
extern const Progress WORK_PROGRESS; /* the same, for a source */

/* For each round of a long loop. False when the loop should end. */
static inline bool work_goes_on(size_t done, size_t total)
{
    return done % 1024 || work_report(done, total) == WORK_WANTED;
}

/* The same, for a loop whose result a page may keep. */
static inline bool work_is_kept(size_t done, size_t total)
{
    return done % 1024 || work_report(done, total) != WORK_DISCARDED;
}
