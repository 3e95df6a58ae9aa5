#pragma once

#include "model/coverage/coverage.h"
#include "views/coverage/options.h"
#include "views/page/view.h"

extern const View coverage_view;

/* For a jump to a method, which a baseline would hide unless its status changed. */
void coverage_show_all(const Page *from, Jump *jump);

/* A line for each version of the method's code. */
void coverage_describe_history(const Coverage *coverage, MethodId id, Lines *out);
