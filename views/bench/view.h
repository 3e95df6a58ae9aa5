#pragma once

#include "views/view.h"

extern const View bench_view;

bool input_has_bench(const Input *input);
/* For the list of inputs: a few words, and the detail. */
void bench_summarise(const Input *input, Text *out);
void bench_describe(const Input *input, Lines *out);
