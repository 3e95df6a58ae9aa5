#pragma once

#include "model/coverage/coverage.h"
#include "views/coverage/options.h"
#include "views/page/view.h"

extern const View coverage_view;

/* For a jump to a method, which a baseline would hide unless its status changed. */
void coverage_show_all(const Page *from, Jump *jump);

/* A line for each version of the method's code. */
void coverage_describe_history(const Coverage *coverage, MethodId id, Lines *out);
/* Why it never had R2R code, and what to change; nothing if it had. For a page of another view. */
void coverage_describe_why(const Page *page, const Coverage *coverage, MethodId method, Lines *out);
