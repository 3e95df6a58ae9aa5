/* Samples a launch whose runtime writes its own trace, as FOLDER/PID.nettrace, and joins the two.
 */
#pragma once

#include "lab/sampler/sampler.h"

typedef struct {
    const char *folder;
    const char *mark; /* NAME=VALUE, in the environment of the launch and of no other process */
    Sampler sampler;
    bool has_begun;
} OwnSamples;

/* False when clrlens cannot sample on this machine. It borrows both, and must not move. */
bool own_samples_begin(OwnSamples *samples, const char *folder, const char *mark);
/* Call it once the launch has ended. Rewrites the trace, whose path may be NULL. False when the
 * trace stays as it was, as when the runtime ran in a container. */
bool own_samples_finish(OwnSamples *samples, const char *path);
