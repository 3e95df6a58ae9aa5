#pragma once

#include "loaders/io/json.h"
#include "model/bench/bench.h"

/* Adds each item of the Benchmarks array to the report, with its job. */
bool bdn_read_cases(const cJSON *benchmarks, BenchReport *report, Error *error);
