#pragma once

#include "model/core/progress.h"
#include "views/view.h"

/* What the explorer can do beyond looking. */
typedef struct {
    /* A fresh workspace, or NULL. */
    Workspace *(*reload)(void *context, const Progress *progress, Error *error);
    void *context;
} ExplorerActions;

/* Takes over the workspace. Fails only before the screen is touched. */
bool explorer_run(Workspace *workspace, const Query *query, const ExplorerActions *actions,
                  Error *error);
