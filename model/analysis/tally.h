/* Adds up the samples of a scope by stack. */
#pragma once

#include "model/analysis/scope.h"

typedef struct {
    double *work, *waits; /* by stack id */
    double total_work, total_waits;
    double polled;   /* work that was moved from a GC poll frame to its caller */
    double external; /* work that was in native code, or in a wait that we do not know */
} Tally;

/* Unless `raw`, known waits are set apart from work, and GC polls are charged to their callers. */
Tally tally_samples(const Trace *trace, const Scope *scope, bool raw);
void tally_free(Tally *tally);
