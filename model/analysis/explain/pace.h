/* When a run's samples were taken. On a busy machine the runtime's sampler waits for threads that
 * have no processor, so it counts some stretches of a run more densely than others. */
#pragma once

#include "model/analysis/explain/ledger.h"

/* Fills in the stretches of the run and of its charges, and the run's unevenness. */
void pace_measure(Run *run, const Tally *tally, Charge *charges, size_t count);
