#pragma once

#include "model/bench/judge.h"
#include "model/core/number.h"
#include "views/page/view.h"

extern const View bench_view;
extern const Option OPTION_BENCH_THRESHOLD, OPTION_BENCH_LAUNCH_NOISE;

bool bench_read_rules(const Query *query, BenchRules *rules, Error *error);
bool bench_suits(const Input *input);
/* For the list of inputs: a few words, and the detail. */
void bench_summarise(const Input *input, Text *out);
void bench_describe(const Input *input, Lines *out);

/* Of two times; never 0.00 unless it is 0. */

Cell bench_ratio_cell(double ratio, Text *scratch);
