/* The controls that rest on timings. A dose only ever adds time, so no figure here is a speed-up.
 */
#include <math.h>
#include <stdio.h>

#include "model/core/number.h"
#include "model/study/check.h"

enum { FEWEST_DOSES = 2 };

#define ONLY_A_DELAY                                                                               \
    "A delay's size is its \"dose\" in the study file, in the author's own unit. It does not "     \
    "show what optimising would save."

static Shown show_change(double ratio)
{
    Shown shown;
    snprintf(shown.text, sizeof shown.text, "%+.1f%%", 100 * (ratio - 1));
    return shown;
}

static const char *describe(TimeRatio ratio, Arena *arena)
{
    return arena_printf(arena, "%s (%s to %s)", show_change(ratio.ratio).text,
                        show_change(ratio.low).text, show_change(ratio.high).text);
}

static void keep_figures(Check *check, TimeRatio ratio)
{
    check->value = ratio.ratio;
    check->low = ratio.low;
    check->high = ratio.high;
}

/* How far the bounds reach from no change, either way, as a fraction. */
static double reach_of(TimeRatio ratio)
{
    return fmax(ratio.high, 1 / ratio.low) - 1;
}

static bool is_beyond(TimeRatio ratio, double limit)
{
    return ratio.low > 1 + limit || 1 / ratio.high > 1 + limit;
}

/* Each of these settles the check as blocked when it fails. */
static bool find(const Evidence *evidence, const char *workload, const StudyLevel *level,
                 const char *when, Timing *timing, Check *check)
{
    Error error;
    if (timing_find(study_loaded(evidence->workspace, level->inputs, evidence->arena), workload,
                    level->condition, timing, evidence->arena, &error))
        return true;
    check_settle(check, evidence->arena, STATUS_INCONCLUSIVE, "%s %s %s",
                 workload ? workload : "the workload", when, error.message);
    return false;
}

static bool are_apart(const Evidence *evidence, const Timing *a, const Timing *b, Check *check)
{
    bool shared = timings_share_runs(a, b);
    if (shared)
        check_settle(check, evidence->arena, STATUS_INCONCLUSIVE,
                     "the same runs are compared with themselves; give each its own \"condition\" "
                     "or \"inputs\"");
    return !shared;
}

/* One timing for each dose; NULL on failure. */
static const Timing *find_doses(const Evidence *evidence, const char *workload, Check *check)
{
    StudyLevels doses = evidence->cell->doses;
    Arena *arena = evidence->arena;
    if (doses.count <= FEWEST_DOSES || doses.items[0].amount != 0) {
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "missing; give \"sensitivity\" a dose of 0 and %d more", FEWEST_DOSES);
        return NULL;
    }
    Timing *timings = arena_alloc(arena, doses.count * sizeof *timings);
    for (size_t i = 0; i < doses.count; i++) {
        if (!find(evidence, workload, &doses.items[i],
                  arena_printf(arena, "at delay %g", doses.items[i].amount), &timings[i], check))
            return NULL;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (!are_apart(evidence, &timings[earlier], &timings[i], check))
                return NULL;
    }
    return timings;
}

void check_sensitivity(const Evidence *evidence, Check *check)
{
    const StudyCell *cell = evidence->cell;
    Arena *arena = evidence->arena;
    const Timing *timings = find_doses(evidence, cell->target, check);
    if (!timings)
        return;
    TimeRatio last = {0};
    bool stays_put = true;
    double reversal = 0; /* a dose that took less time than the one below it */
    for (size_t i = 1; i < cell->doses.count; i++) {
        last = timing_ratio(&timings[i], &timings[0]);
        stays_put &= reach_of(last) <= cell->tolerance;
        if (1 / timing_ratio(&timings[i], &timings[i - 1]).high > 1 + cell->tolerance)
            reversal = cell->doses.items[i].amount;
        check_note(check, arena, "Delay %g: run time %s; %zu launches, and %zu with no delay",
                   cell->doses.items[i].amount, describe(last, arena), timings[i].logs.count,
                   timings[0].logs.count);
    }
    check_note(check, arena, ONLY_A_DELAY);
    keep_figures(check, last);
    const char *figures =
        arena_printf(arena, "at size %g, run time %s",
                     cell->doses.items[cell->doses.count - 1].amount, describe(last, arena));
    Shown tolerance = show_limit(cell->tolerance);
    if (reversal > 0)
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "delay %g ran faster than a smaller one; check how the delay is added",
                     reversal);
    else if (last.low > 1 + cell->tolerance)
        check_settle(check, arena, STATUS_PASS, "%s", figures);
    else if (stays_put)
        check_settle(check, arena, STATUS_FAIL, "%s; every delay is within %s", figures,
                     tolerance.text);
    else
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "%s, too noisy to tell if that is over %s; use larger delays or more launches",
                     figures, tolerance.text);
}

void check_sentinels(const Evidence *evidence, Check *check)
{
    const StudyCell *cell = evidence->cell;
    Arena *arena = evidence->arena;
    TimeRatio worst = {1, 1, 1};
    const char *where = "";
    if (!cell->sentinels.count) {
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "missing; list as \"sentinels\" workloads that never run the function");
        return;
    }
    for (size_t n = 0; n < cell->sentinels.count; n++) {
        const Timing *timings = find_doses(evidence, cell->sentinels.items[n], check);
        if (!timings)
            return;
        for (size_t i = 1; i < cell->doses.count; i++) {
            TimeRatio ratio = timing_ratio(&timings[i], &timings[0]);
            const char *place = arena_printf(arena, "%s at delay %g", cell->sentinels.items[n],
                                             cell->doses.items[i].amount);
            check_note(check, arena, "%s: %s", place, describe(ratio, arena));
            if (reach_of(ratio) >= reach_of(worst)) {
                worst = ratio;
                where = place;
            }
        }
    }
    keep_figures(check, worst);
    Shown tolerance = show_limit(cell->tolerance);
    if (reach_of(worst) <= cell->tolerance)
        check_settle(check, arena, STATUS_PASS, "unaffected: %s, within %s", describe(worst, arena),
                     tolerance.text);
    else
        check_settle(
            check, arena, STATUS_INCONCLUSIVE, "%s: %s, %s %s; %s", where, describe(worst, arena),
            is_beyond(worst, cell->tolerance) ? "beyond" : "too noisy to tell if that is within",
            tolerance.text,
            is_beyond(worst, cell->tolerance) ? "find what else the delay changed"
                                              : "run more launches");
}

void check_observer(const Evidence *evidence, Check *check)
{
    const StudyCell *cell = evidence->cell;
    Arena *arena = evidence->arena;
    Timing on;
    Timing off;
    if (!cell->profiler_on.inputs.count) {
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "missing; give \"observer\" runs with the profiler on and off");
        return;
    }
    if (!find(evidence, cell->observed, &cell->profiler_on, "with the profiler on", &on, check) ||
        !find(evidence, cell->observed, &cell->profiler_off, "with the profiler off", &off,
              check) ||
        !are_apart(evidence, &on, &off, check))
        return;
    TimeRatio ratio = timing_ratio(&on, &off);
    Shown limit = show_limit(cell->max_effect);
    keep_figures(check, ratio);
    check_note(check, arena, "On: %s in %zu launches. Off: %s in %zu.",
               show_duration(exp(on.logs.mean)).text, on.logs.count,
               show_duration(exp(off.logs.mean)).text, off.logs.count);
    if (reach_of(ratio) <= cell->max_effect)
        check_settle(check, arena, STATUS_PASS, "overhead %s, within %s", describe(ratio, arena),
                     limit.text);
    else if (is_beyond(ratio, cell->max_effect))
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "profiler overhead %s, beyond %s; sample less often", describe(ratio, arena),
                     limit.text);
    else
        check_settle(
            check, arena, STATUS_INCONCLUSIVE,
            "profiler overhead %s, too noisy to tell if that is within %s; run more launches",
            describe(ratio, arena), limit.text);
}
