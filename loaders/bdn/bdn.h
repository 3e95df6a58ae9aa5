/* BenchmarkDotNet's JSON reports: full, brief and compressed, from version 0.9.9. */
#pragma once

#include "loaders/format.h"

extern const Format bdn_format;

/* Dates the input's report, and notes what is doubtful about it. */
void bdn_finish_report(const Loading *loading);
