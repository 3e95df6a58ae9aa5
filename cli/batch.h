#pragma once

#include "cli/arguments.h"

/* Writes the command's page, and returns the exit code. */
int batch_run(const Arguments *arguments, const Workspace *workspace);
/* Prints the message safely, and returns the exit code for it. */
int report_error(const Error *error);
