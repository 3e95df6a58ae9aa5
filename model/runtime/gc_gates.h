/* Limits on GC pauses. */
#pragma once

#include "model/core/verdict.h"
#include "model/runtime/gc_figures.h"
#include "model/workspace.h"

typedef struct {
    const Input *input;
    const Scope *scope;
    const GcFigures *figures;
} GcEvidence;

/* The first limit is in ns, and the second a fraction. */
Verdict gc_gate_max_pause(GcEvidence evidence, double limit, Arena *arena);
Verdict gc_gate_pause_share(GcEvidence evidence, double limit, Arena *arena);
