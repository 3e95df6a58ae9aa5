#pragma once

#include "cli/arguments.h"

/* Whether -o may write where it says, given all that the command line names. */
bool output_check(const Arguments *arguments, Error *error);
