/* Verdicts on coverage. A result that a missing event could explain is inconclusive. */
#pragma once

#include "model/core/verdict.h"
#include "model/coverage/reasons.h"

/* Reasons go into the arena. */
Verdict coverage_gate_require_r2r(const ModuleImages *images, const char *pattern, Arena *arena);
Verdict coverage_gate_require_upgrade(const Coverage *coverage, const char *pattern, Arena *arena);
Verdict coverage_gate_forbid_interpreted(const Coverage *coverage, const char *pattern,
                                         Arena *arena);
Verdict coverage_gate_min_coverage(const Coverage *coverage, const CoverageTotals *totals,
                                   double minimum, Arena *arena);
