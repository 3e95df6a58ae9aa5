#pragma once

#include <stdio.h>

#include "cli/arguments.h"

void help_write(const Arguments *arguments, FILE *out); /* for their subcommand, if any */
