/* The three verdicts on a harness run. `modes` has the figures of each mode in the plan's order,
 * and reasons live in the arena. */
#pragma once

#include "model/core/verdict.h"
#include "model/harness/modes.h"

Verdict harness_gate_correctness(const HarnessResults *results, const ModeFigures *modes,
                                 Arena *arena);
Verdict harness_gate_throughput(const HarnessResults *results, const ModeFigures *modes,
                                Arena *arena);
/* Its status is STATUS_NONE when the plan asks nothing of coverage. */
Verdict harness_gate_coverage(const HarnessResults *results, const ModeFigures *modes,
                              Arena *arena);

/* False when either mode has no timed launch. With too few to measure their noise, it is unsure and
 * has no interval. */
bool harness_compare(const HarnessPlan *plan, const ModeFigures *subject, const ModeFigures *base,
                     BenchJudgement *judgement);
/* Whether the mode printed results, and all of them were those of the first mode that did. */
Answer harness_results_agree(const HarnessResults *results, const ModeFigures *modes,
                             const HarnessMode *mode);

static inline const ModeFigures *figures_of(const HarnessPlan *plan, const ModeFigures *modes,
                                            const HarnessMode *mode)
{
    return &modes[mode - plan->modes];
}
