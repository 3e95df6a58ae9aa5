#pragma once

#include "cli/arguments.h"

int tour_run(const Arguments *arguments); /* returns the exit code */
