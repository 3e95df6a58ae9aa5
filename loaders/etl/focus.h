/* A trace holds every process of its machine, and most of them are not what was measured. */
#pragma once

#include "model/trace/trace.h"

/* The busiest process that is neither Windows itself nor a recorder; NO_ID when none did anything.
 * `benchmark` ran BenchmarkDotNet's engine, or is NO_ID. */
uint32_t focus_choose(const Trace *trace, uint32_t recorder_pid, uint32_t benchmark);
