#pragma once

#include "model/analysis/coverage.h"
#include "views/view.h"

extern const View coverage_view;

/* A line for each version of the method's code. */
void coverage_describe_history(const Coverage *coverage, MethodId id, Lines *out);
