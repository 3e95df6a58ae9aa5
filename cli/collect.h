#pragma once

#include "cli/tools.h"

extern const Tool collect_tool;

bool collect_read_duration(const char *text, double *ms, Error *error);
