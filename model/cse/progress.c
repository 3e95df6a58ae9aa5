#include "model/cse/progress.h"

#include <math.h>
#include <stdio.h>

#include "model/cse/search.h"

/* What is assumed until the benchmark shows better. */
#define GUESSED_LAUNCH_NS 1.5e9
#define LAUNCHES_PER_MASK 1.5
enum { WEIGHT_OF_ASSUMPTION = 2, PREPARING_LAUNCHES = 3, USUAL_LAUNCHES = 3 };

static double each(CseCost cost, double fallback)
{
    return cost.count > 0 ? cost.ns / cost.count : fallback;
}

/* Where launches vary by more than the threshold, every round is usually needed. */
static double confirmation_left(const CseBenchmark *benchmark, CseStepKind step, double launch)
{
    uint32_t best = cse_best(benchmark);
    bool may_win = step == STEP_REMATCH || (best != NO_ID && cse_is_clear_winner(benchmark, best));
    double launches = may_win ? (double)benchmark->rules.confirm_launches : CSE_TRIAL_LAUNCHES;
    if (best < benchmark->experiments.count && cse_noise(benchmark) > benchmark->threshold) {
        const CseExperiment *experiment = &benchmark->experiments.items[best];
        size_t made = may_win && experiment->trial_was_brief ? 0 : experiment->rematch.count;
        launches = fmax(launches, CSE_REMATCH_ROUNDS * (double)benchmark->rules.confirm_launches -
                                      (double)made);
    }
    return 2 * launches * (may_win ? each(benchmark->whole_launch, launch) : launch);
}

static double time_left(const CseResults *results, const CseBenchmark *benchmark, double launch)
{
    CseStep step = cse_next_step(benchmark, results->budget);
    if (step.kind == STEP_NONE)
        return 0;
    double timed = (double)cse_count(benchmark, CSE_DONE);
    for (uint32_t i = 0; step.kind == STEP_WAIT && i < benchmark->experiments.count; i++) {
        const CseExperiment *experiment = &benchmark->experiments.items[i];
        step.kind =
            experiment->runner && experiment->step >= STEP_TRIAL ? experiment->step : step.kind;
    }
    launch = each(benchmark->launch, launch);
    double left = confirmation_left(benchmark, step.kind, launch);
    if (step.kind == STEP_TRIAL || step.kind == STEP_REMATCH)
        return left;
    /* The default and the first mask are timed in full, and the rest cost about alike. */
    double launches =
        benchmark->rules.launches ? (double)benchmark->rules.launches : USUAL_LAUNCHES;
    left += benchmark->experiments.count ? 0 : PREPARING_LAUNCHES * launch;
    left += timed > 0 ? 0 : 2 * launches * launch;
    timed = fmax(timed, 2);
    launch *= cse_noise(benchmark) > CSE_HIGH_NOISE ? launches : 1;
    double per_mask =
        (benchmark->later_masks_ns + WEIGHT_OF_ASSUMPTION * LAUNCHES_PER_MASK * launch) /
        (timed - 2 + WEIGHT_OF_ASSUMPTION);
    double masks = fmax(0, cse_most_masks(benchmark, results->budget) - timed -
                               (double)cse_count(benchmark, CSE_ERROR));
    return left + per_mask * masks / (double)results->slots;
}

CseProgress cse_progress(const CseResults *results)
{
    CseCost launch = {0};
    double spent = 0;
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        const CseBenchmark *benchmark = results->benchmarks.items[i];
        launch.ns += benchmark->launch.ns;
        launch.count += benchmark->launch.count;
        spent += benchmark->spent_ns;
    }
    double usual = each(launch, GUESSED_LAUNCH_NS);
    CseProgress progress = {results->builds_ns,
                            .is_guess = !(launch.count > 0) || results->planned};
    for (size_t i = 0; i < results->benchmarks.count; i++)
        progress.left_ns += time_left(results, results->benchmarks.items[i], usual);
    if (results->planned > results->benchmarks.count)
        progress.left_ns += (double)(results->planned - results->benchmarks.count) *
                            time_left(results, &(CseBenchmark){0}, usual);
    progress.share_done = spent > 0 ? spent / (spent + progress.left_ns) : 0;
    return progress;
}

Shown cse_progress_left(const CseProgress *progress)
{
    enum { MINUTE = 60, STEP = 5, LONGEST_IN_UNIT = 100 };
    double seconds = fmax(1, ceil(progress->left_ns / 1e9 / STEP)) * STEP;
    double minutes = seconds / MINUTE;
    Shown shown;
    snprintf(shown.text, sizeof shown.text, "%s %.0f %s left",
             progress->is_guess ? "perhaps" : "about",
             seconds < LONGEST_IN_UNIT   ? seconds
             : minutes < LONGEST_IN_UNIT ? minutes
                                         : minutes / MINUTE,
             seconds < LONGEST_IN_UNIT   ? "s"
             : minutes < LONGEST_IN_UNIT ? "min"
                                         : "h");
    return shown;
}

static void describe(const CseResults *results, const CseBenchmark *benchmark, uint32_t index,
                     Text *out)
{
    const CseExperiment *experiment = &benchmark->experiments.items[index];
    Shown mask = cse_label(benchmark, index);
    if (experiment->step >= STEP_TRIAL)
        text_printf(out, "timing the best mask, %s, against the default", mask.text);
    else
        text_printf(out, "timing mask %s (%zu of up to %.0f timed)", mask.text,
                    cse_count(benchmark, CSE_DONE), cse_most_masks(benchmark, results->budget));
    text_printf(out, " for %s", benchmark->name);
}

void cse_progress_step(const CseResults *results, Text *out)
{
    size_t running = 0;
    if (results->awaited) {
        text_printf(out, "waiting for the runner %s to start a job", results->awaited);
        return;
    }
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        const CseBenchmark *benchmark = results->benchmarks.items[i];
        for (uint32_t at = 0; at < benchmark->experiments.count; at++)
            if (benchmark->experiments.items[at].runner && !running++)
                describe(results, benchmark, at, out);
    }
    if (running > 1)
        text_printf(out, ", and %zu more", running - 1);
    if (!running && results->activity)
        text_add(out, results->activity);
}
