#pragma once

#include "loaders/io/json_stream.h"
#include "model/bench/bench.h"

/* Thirty years: no measurement, and small enough that sums and ratios stay finite. */
#define BDN_LONGEST_NS 1e18

enum { BDN_MOST_CASES = 500 * 1000 };
#define BDN_TOO_MANY_CASES "more than 500,000 cases, which is the limit; export them in parts"

/* Reads the array Benchmarks, which the stream has entered. */
void bdn_read_cases(JsonStream *stream, BenchReport *report);
