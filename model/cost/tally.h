/* Adds up the samples of a scope by stack. */
#pragma once

#include "model/trace/scope.h"

enum { TIMELINE_STEPS = 1024 };

typedef struct {
    double work, waits;
} WorkAndWaits;

typedef struct {
    double *work, *waits; /* by stack id */
    WorkAndWaits *by_thread;
    /* The scope's threads over the whole trace, whatever times the scope keeps. */
    WorkAndWaits *timeline;
    double total_work, total_waits;
    double polled; /* work that was moved from a GC poll frame to its caller */
} Tally;

/* Unless `raw`, known waits are set apart from work, and GC polls are charged to their callers. */
Tally tally_samples(const Trace *trace, const Scope *scope, bool raw);
void tally_free(Tally *tally);
