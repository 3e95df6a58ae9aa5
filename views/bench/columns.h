#pragma once

#include "views/bench/state.h"

/* A row is the index of a pair, or this plus the index of a group. */
#define FIRST_GROUP_ROW ((RowId)1 << 32)

const BenchPair *bench_pair_of_row(const Page *page, RowId row); /* NULL for a group */
void bench_add_case_columns(Page *page, const BenchState *state);
/* The geometric mean over the members that have a ratio; NaN without any. */
double bench_mean_ratio(const BenchState *state, const IdList *members);
