#pragma once

#include "model/analysis/pgo_audit.h"
#include "model/analysis/pgo_provenance.h"
#include "model/analysis/verdict.h"

#define GATE_MIN_OVERLAP "pgo.min-overlap"
#define GATE_MAX_STALE "pgo.max-stale"
#define GATE_MAX_AGE "pgo.max-age"

/* The totals are NULL without a baseline, or without assemblies. `has_gaps` says that an input
 * may have lost methods. */
Verdict gate_min_overlap(const AuditTotals *totals, bool has_gaps, double least, Arena *arena);
Verdict gate_max_stale(const FitTotals *totals, bool has_gaps, double most, Arena *arena);
Verdict gate_max_age(Dated collected, Dated built, bool is_cut, double most_days, Arena *arena);
