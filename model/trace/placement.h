/* What each sample of the runtime's sampler can be taken for. That sampler records blocked threads
 * too, and lets a running one go on until it polls for a collection or returns from native code. */
#pragma once

#include "model/trace/trace.h"

/* Sets the placement of every sample that may be such. Call it once, when the trace is loaded. */
void placement_judge(Trace *trace);
