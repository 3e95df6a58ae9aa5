/* What the stacks of allocations, contentions, waits, throws and compilations say of them. */
#pragma once

#include "model/trace/trace.h"

/* Charges each sample to the code that caused it, sets idle waits and exceptions that are only
 * passed on apart, and names locks and kinds of wait. Call it once, when the stacks are resolved.
 */
void event_stacks_judge(Trace *trace);
