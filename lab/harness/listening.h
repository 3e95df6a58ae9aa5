/* Records the trace of a runtime that connects to us, in a process of its own, so that the
 * workload can be watched meanwhile. */
#pragma once

#include <sys/types.h>

#include "model/core/arena.h"
#include "model/core/error.h"

typedef struct {
    pid_t pid; /* 0 when nothing listens */
    int channel;
    const char *address; /* with the port that it got */
} Listening;

/* Returns once a runtime can connect. The file appears when the capture is over, and is empty if
 * that failed, so that a workload can wait for it. */
bool listening_start(Listening *listening, const char *url, const char *providers, const char *path,
                     Arena *arena, Error *error);
/* Asks the runtime for rundown and the end of the trace, and does not wait. */
void listening_stop(const Listening *listening);
bool listening_has_ended(const Listening *listening);
/* Call it once the workload has ended. False when no trace was written. */
bool listening_finish(Listening *listening, Error *error);
