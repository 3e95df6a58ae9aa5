/* A report names a case's job only inside the text that it displays for the case. */
#pragma once

#include "loaders/io/json.h"
#include "model/bench/bench.h"

/* Appends the job of one item of Benchmarks, as "Id(Key=Value, ...)". */
void bdn_job_text(const cJSON *item, Text *out);
NEVER_NULL const BenchJob *bdn_job_parse(Slice text, Arena *arena);
