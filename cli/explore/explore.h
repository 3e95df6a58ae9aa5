/* Runs the explorer, with all that it may do beyond looking. */
#pragma once

#include "cli/arguments.h"

/* Takes over the workspace. Every action gets the arguments as its context. */
/* With `went_back`, which may be NULL, Esc can end it too. */
bool explore(Workspace *workspace, Arguments *arguments, bool *went_back, Error *error);
