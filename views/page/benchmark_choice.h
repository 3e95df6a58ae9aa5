/* What --benchmark chooses. */
#pragma once

#include "model/bench/pool.h"
#include "views/page/inputs.h"

/* The trace of the one benchmark that matches, and the base's trace of it if there is one. */
bool benchmark_choose_traces(const Workspace *workspace, const Query *query, const char *pattern,
                             Sides *sides, Error *error);
/* Appends the value that chooses this case: its name, and its job if others share the name. */
void benchmark_label(BenchRun run, Text *out);
/* The same for a benchmark's trace, whether or not a report has its case. */
void benchmark_label_of_trace(const Workspace *workspace, const Input *trace, Text *out);
/* The case that the trace is of; its input is NULL when no report has it. */
BenchRun benchmark_of_trace(const Workspace *workspace, const Input *trace);
