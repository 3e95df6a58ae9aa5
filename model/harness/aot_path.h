/* Whether the hot path of a browser's AOT build ran as AOT code. */
#pragma once

#include "model/core/verdict.h"
#include "model/harness/modes.h"

/* The candidate has a trace. It never fails: Mono lists some AOT methods as interpreted. */
Status harness_judge_aot_path(const HarnessPlan *plan, const ModeFigures *modes, Text *reason);
