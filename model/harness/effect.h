/* Confirms a mode from the code in its trace. */
#pragma once

#include "model/harness/modes.h"

/* The coverage and its totals are of the whole trace. */
Effect effect_in_trace(const HarnessMode *mode, const Coverage *coverage,
                       const CoverageTotals *totals, Arena *arena);
/* Why the mode's profile cannot have made a difference to what ran, or NULL. */
const char *effect_why_profile_is_ignored(const HarnessResults *results, const HarnessMode *mode,
                                          Arena *arena);
/* Adds to the effect what the mode's R2R images say of its profile. */
Effect effect_with_images(const HarnessResults *results, const HarnessMode *mode, Effect effect,
                          Arena *arena);
bool harness_mode_is_checkable(const HarnessMode *mode);
