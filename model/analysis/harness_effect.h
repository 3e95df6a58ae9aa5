/* Confirms a mode from the code in its trace. */
#pragma once

#include "model/analysis/harness_modes.h"

/* The coverage and its totals are of the whole trace. */
Effect effect_in_trace(const HarnessMode *mode, const Coverage *coverage,
                       const CoverageTotals *totals, Arena *arena);
bool mode_is_checkable(const HarnessMode *mode);
