/* Runs the explorer, with all that it may do beyond looking. */
#pragma once

#include "cli/arguments.h"

/* Takes over the workspace. Every action gets the arguments as its context. */
bool explore(Workspace *workspace, Arguments *arguments, Error *error);
