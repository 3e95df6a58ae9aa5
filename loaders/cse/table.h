/* results.csv, as the reference tool writes it, or with the columns that we add to it. */
#pragma once

#include "loaders/format.h"

#define CSE_REFERENCE_COLUMNS                                                                      \
    "Benchmark,Index,Mask,NumCse,CodeSize,PerfScore,PerfScoreRatio,Perf,PerfRatio"
/* What it calls the default, though that mask means every viable CSE. */
#define CSE_REFERENCE_DEFAULT 0xffffffffU

extern const Format cse_table_format;

/* Leaves the reference search to be replayed by the caller. */
bool cse_table_read(Source *source, CseResults *results, Error *error);
