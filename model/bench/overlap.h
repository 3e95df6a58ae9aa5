/* Whether the same measurements stand on both sides of a comparison. */
#pragma once

#include "model/bench/pool.h"

/* A run of the subject that the base holds too, wholly or in part, beyond coincidence; or NULL. */
const BenchRun *bench_shared_run(const BenchSeries *subject, const BenchSeries *base);
/* Whether each run of one has the figures of a run of the other. Coarse times may, by chance. */
bool bench_series_are_equal(const BenchSeries *a, const BenchSeries *b);
