/* When a run's samples were taken. On a busy machine the runtime's sampler waits for threads that
 * have no processor, so it counts some stretches of a run more densely than others. */
#pragma once

#include "model/explain/ledger.h"

/* Fills in the stretches and the stalls of the run and its charges, and how its pace varied. */
void pace_measure(Run *run, const CostProfile *profile, Charge *charges, size_t count);
