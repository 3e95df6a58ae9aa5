#pragma once

#include "cli/arguments.h"

/* Writes the command's page, and returns the exit code. */
int batch_run(const Arguments *arguments, const Workspace *workspace);
