#pragma once

#include "model/core/verdict.h"
#include "model/pgo/audit.h"
#include "model/pgo/provenance.h"
#include "model/workspace.h"

#define GATE_MIN_OVERLAP "pgo.min-overlap"
#define GATE_MAX_STALE "pgo.max-stale"
#define GATE_MAX_AGE "pgo.max-age"

/* The totals are NULL without a baseline, or without assemblies. */
Verdict pgo_gate_min_overlap(const AuditTotals *totals, const Input *subject, const Input *base,
                             bool seem_unrelated, double least, Arena *arena);
Verdict pgo_gate_max_stale(const FitTotals *totals, const Input *subject, bool has_old_assemblies,
                           double most, Arena *arena);
Verdict pgo_gate_max_age(Dated collected, Dated built, bool is_cut, double most_days, Arena *arena);
