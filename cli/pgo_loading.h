/* What the options of the PGO pane need beyond the files on the command line. */
#pragma once

#include "cli/arguments.h"
#include "model/core/progress.h"

/* Runs git only for --git and --pin. */
bool pgo_loading_run(Workspace *workspace, const Arguments *arguments, const Progress *progress,
                     Error *error);
