#pragma once

#include "model/bench/judge.h"
#include "model/core/number.h"
#include "views/bench/options.h"
#include "views/page/view.h"

extern const View bench_view;

bool bench_read_rules(const Query *query, BenchRules *rules, Error *error);
/* For the list of inputs: a few words, and the detail. */
void bench_summarise(const Input *input, Text *out);
void bench_describe(const Input *input, Lines *out);

/* Of two times; never 0.00 unless it is 0. */

Cell bench_ratio_cell(double ratio, Text *scratch);
