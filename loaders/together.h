/* Loads several things at once, with the result of loading them one after another. */
#pragma once

#include "model/core/error.h"
#include "model/core/progress.h"
#include "model/workspace.h"

typedef struct {
    size_t count;
    /* On any thread, into an empty workspace that shares the names. It lasts until `joined`. */
    bool (*load)(void *context, size_t index, Workspace *part, const Progress *progress,
                 Error *error);
    /* May be NULL. In order and on the calling thread, once the workspace has the part. */
    bool (*joined)(void *context, size_t index, Error *error);
    void *context;
} LoadJobs;

/* The error is that of the first job in order that fails; what follows it is cancelled or dropped.
 * `progress` may be NULL, and is called by one thread at a time. */
bool together_load(Workspace *workspace, const LoadJobs *jobs, const Progress *progress,
                   Error *error);
