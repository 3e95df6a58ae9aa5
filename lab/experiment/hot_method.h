/* Finds the Tier-1 method that a benchmark spends its measured iterations in. */
#pragma once

#include "lab/experiment/job.h"

/* Without an `interval` that marks them, the iterations are taken to end the trace, and to last as
 * long as the "clrlens iteration" lines of `output` add up to, with a margin. */
bool hot_method_find(const char *trace, const char *interval, Slice output, HotMethod *hot,
                     Arena *arena, Error *error);
