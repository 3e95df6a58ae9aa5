#include "model/harness/gates.h"

#include <math.h>
#include <string.h>

#include "model/bench/gates.h"
#include "model/core/number.h"
#include "model/coverage/gates.h"
#include "model/harness/aot_path.h"

enum { QUOTED_BEFORE = 24, QUOTED_AFTER = 24, SAME_RESULTS = -1 };

typedef Status (*Judge)(const HarnessResults *results, const ModeFigures *modes, Text *reason);

static Verdict run_gate(const char *id, Judge judge, const HarnessResults *results,
                        const ModeFigures *modes, Arena *arena)
{
    Text reason = {0};
    return verdict_conclude(id, judge(results, modes, &reason), &reason, arena);
}

static bool say_not_in_effect(const ModeFigures *figures, Text *reason)
{
    static const char *const states[] = {[EFFECT_UNCONFIRMED] = "is unconfirmed",
                                         [EFFECT_IGNORED] = "did not take effect",
                                         [EFFECT_UNAVAILABLE] = "is unavailable",
                                         [EFFECT_FAILED] = "failed"};
    if (effect_counts(figures->effect))
        return false;
    text_separate(reason, ", but ");
    text_printf(reason, "mode %s %s: %s", figures->mode->name, states[figures->effect.kind],
                figures->effect.reason);
    return true;
}

/* Launches that are missing could be the ones that would have broken the gate. */
static bool say_incomplete(const HarnessPlan *plan, const ModeFigures *figures, Text *reason)
{
    const HarnessLaunch *failure = figures->costly_failure;
    if (!failure && figures->timed.count >= plan->launches)
        return false;
    text_separate(reason, ", but ");
    if (failure)
        text_printf(reason, "a %s of %s %s", launch_noun(failure), figures->mode->name,
                    failure->problem);
    else
        text_printf(reason, "%s has only %zu of its %zu launches; run the plan to its end",
                    figures->mode->name, figures->timed.count, plan->launches);
    return true;
}

static bool has_results(const HarnessResults *results, const ModeFigures *modes,
                        const HarnessLaunch *launch)
{
    return launch->report.results.count &&
           figures_of(&results->plan, modes, launch->mode)->effect.kind != EFFECT_UNAVAILABLE;
}

/* The baseline's first whole launch, or else anyone's. */
static const HarnessLaunch *reference_launch(const HarnessResults *results,
                                             const ModeFigures *modes)
{
    const HarnessLaunch *first = NULL;
    for (size_t i = 0; i < results->launches.count; i++) {
        const HarnessLaunch *launch = &results->launches.items[i];
        if (launch->outcome != LAUNCH_OK || !has_results(results, modes, launch))
            continue;
        if (launch->mode == results->plan.baseline)
            return launch;
        first = first ? first : launch;
    }
    return first;
}

/* A launch that broke off may lack results, but those that it printed count. */
static long first_difference(const HarnessLaunch *reference, const HarnessLaunch *launch)
{
    Strings expected = reference->report.results;
    Strings seen = launch->report.results;
    size_t at = 0;
    while (at < expected.count && at < seen.count && !strcmp(expected.items[at], seen.items[at]))
        at++;
    return at < seen.count || (at < expected.count && launch->outcome == LAUNCH_OK) ? (long)at
                                                                                    : SAME_RESULTS;
}

/* Of one mode, or of any if `mode` is NULL. */
static const HarnessLaunch *first_to_differ(const HarnessResults *results, const ModeFigures *modes,
                                            const HarnessLaunch *reference, const HarnessMode *mode)
{
    for (size_t i = 0; reference && i < results->launches.count; i++) {
        const HarnessLaunch *launch = &results->launches.items[i];
        if ((!mode || launch->mode == mode) && has_results(results, modes, launch) &&
            first_difference(reference, launch) != SAME_RESULTS)
            return launch;
    }
    return NULL;
}

Answer harness_results_agree(const HarnessResults *results, const ModeFigures *modes,
                             const HarnessMode *mode)
{
    if (first_to_differ(results, modes, reference_launch(results, modes), mode))
        return ANSWER_NO;
    for (size_t i = 0; i < results->launches.count; i++) {
        const HarnessLaunch *launch = &results->launches.items[i];
        if (launch->mode == mode && launch->outcome == LAUNCH_OK &&
            has_results(results, modes, launch))
            return ANSWER_YES;
    }
    return ANSWER_MAYBE;
}

static size_t character_start(const char *text, size_t at)
{
    while (at && (text[at] & 0xC0) == 0x80)
        at--;
    return at;
}

static void quote_around(const char *result, size_t at, Text *out)
{
    if (!result) {
        text_add(out, "nothing");
        return;
    }
    size_t start = character_start(result, at - MIN(at, QUOTED_BEFORE));
    size_t end = character_start(result, MIN(strlen(result), at + QUOTED_AFTER));
    text_printf(out, "\"%s%.*s%s\"", start ? "..." : "", (int)(end - start), result + start,
                result[end] ? "..." : "");
}

static void say_difference(const HarnessLaunch *reference, const HarnessLaunch *launch, Text *out)
{
    size_t index = (size_t)first_difference(reference, launch);
    const Strings sides[] = {reference->report.results, launch->report.results};
    const char *expected = index < sides[0].count ? sides[0].items[index] : NULL;
    const char *seen = index < sides[1].count ? sides[1].items[index] : NULL;
    size_t at = 0;
    while (expected && seen && expected[at] && expected[at] == seen[at])
        at++;
    text_printf(out, "result %zu differs", index + 1);
    if (at > QUOTED_BEFORE)
        text_printf(out, " at byte %zu", at + 1);
    text_printf(out, ": %s gave ", reference->mode->name);
    quote_around(expected, at, out);
    text_printf(out, ", and %s%s gave ",
                launch->mode == reference->mode ? "another launch of " : "", launch->mode->name);
    quote_around(seen, at, out);
}

/* Results come from the workload's lines, so how a trace ended has no bearing on them. */
static bool results_count(Effect effect)
{
    return effect_counts(effect) || effect.lacks_trace_end;
}

static Status judge_correctness(const HarnessResults *results, const ModeFigures *modes,
                                Text *reason)
{
    const HarnessPlan *plan = &results->plan;
    const HarnessLaunch *reference = reference_launch(results, modes);
    const HarnessLaunch *odd = first_to_differ(results, modes, reference, NULL);
    if (odd) {
        say_difference(reference, odd, reason);
        return STATUS_FAIL;
    }
    size_t agreeing = 0;
    for (size_t i = 0; i < plan->mode_count; i++)
        agreeing += results_count(modes[i].effect) &&
                    harness_results_agree(results, modes, modes[i].mode) == ANSWER_YES;
    if (reference && agreeing > 1)
        text_printf(reason, "the same %s in %zu modes",
                    show_counted((double)reference->report.results.count, "result").text, agreeing);
    size_t excused = 0;
    for (size_t i = 0; i < plan->mode_count; i++) {
        if (modes[i].mode->optional && modes[i].effect.kind == EFFECT_UNAVAILABLE)
            excused++;
        else if ((!results_count(modes[i].effect) && say_not_in_effect(&modes[i], reason)) ||
                 say_incomplete(plan, &modes[i], reason))
            return STATUS_INCONCLUSIVE;
    }
    if (agreeing < 2) {
        text_add(reason, "fewer than two modes are available; add one that this runtime has");
        return STATUS_INCONCLUSIVE;
    }
    if (excused)
        text_printf(reason, "; %s cannot run", show_counted((double)excused, "optional mode").text);
    for (size_t i = 0; i < plan->mode_count; i++)
        if (modes[i].effect.lacks_trace_end)
            text_printf(reason, "; no whole trace confirms that %s took effect",
                        modes[i].mode->name);
    return STATUS_PASS;
}

static BenchJudgement judge_launches(const HarnessPlan *plan, BenchLaunches subject,
                                     BenchLaunches base)
{
    BenchRules rules = BENCH_DEFAULT_RULES;
    rules.threshold = plan->threshold;
    if (MIN(subject.count, base.count) >= FEWEST_LAUNCHES) {
        rules.launch_noise = INFINITY;
        return bench_judge(subject, base, &rules, 1);
    }
    BenchJudgement found = bench_judge(subject, base, &rules, 1);
    found.change = BENCH_UNSURE;
    found.low = found.high = NAN;
    return found;
}

bool harness_compare(const HarnessPlan *plan, const ModeFigures *subject, const ModeFigures *base,
                     BenchJudgement *judgement)
{
    if (!subject->timed.count || !base->timed.count)
        return false;
    *judgement = judge_launches(plan, subject->timed, base->timed);
    return true;
}

/* A baseline that is still getting faster would lose to anything warm, so its end must lose too. */
static bool wins_only_by_warm_up(const HarnessPlan *plan, const ModeFigures *candidate,
                                 const ModeFigures *baseline)
{
    size_t count = baseline->timed.count;
    if (2 * baseline->warming_launches <= count)
        return false;
    BenchLaunch *ends = xmalloc(count, sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        const BenchLaunch *launch = &baseline->timed.items[i];
        size_t kept = MAX(launch->count / 5, 1U);
        ends[i] = bench_launch_of(launch->values + launch->count - kept, kept);
    }
    BenchChange change =
        judge_launches(plan, candidate->timed, (BenchLaunches){ends, count}).change;
    free(ends);
    return change != BENCH_FASTER;
}

static Status judge_throughput(const HarnessResults *results, const ModeFigures *modes,
                               Text *reason)
{
    const HarnessPlan *plan = &results->plan;
    const ModeFigures *candidate = figures_of(plan, modes, plan->candidate);
    const ModeFigures *baseline = figures_of(plan, modes, plan->baseline);
    BenchJudgement found;
    if (say_not_in_effect(candidate, reason) || say_not_in_effect(baseline, reason))
        return STATUS_INCONCLUSIVE;
    if (!harness_compare(plan, candidate, baseline, &found)) {
        say_incomplete(plan, candidate->timed.count ? baseline : candidate, reason);
        return STATUS_INCONCLUSIVE;
    }
    if (isnan(found.low)) {
        if (!say_incomplete(plan, candidate, reason) && !say_incomplete(plan, baseline, reason))
            text_printf(reason,
                        "%s of each mode cannot measure the noise between launches; run at least "
                        "%d (--launches)",
                        show_counted((double)plan->launches, "launch").text, FEWEST_LAUNCHES);
        return STATUS_INCONCLUSIVE;
    }
    if (found.low <= 1 && found.high >= 1) {
        text_printf(reason, "%s and %s differ by no more than noise (time ratio %.2f to %.2f)",
                    plan->candidate->name, plan->baseline->name, found.low, found.high);
    } else {
        text_printf(reason, "%s is ", plan->candidate->name);
        bench_describe_speed(found.ratio, found.low, found.high, reason);
        text_printf(reason, " than %s", plan->baseline->name);
    }
    if (found.figure != OF_QUARTILE)
        text_printf(reason, ", comparing %ss", bench_figure_name(found.figure));
    /* To be unsure only whether it is the same or slower is to know that it is not faster. */
    if (found.change == BENCH_SLOWER || found.change == BENCH_SAME ||
        found.low >= 1 / (1 + plan->threshold)) {
        text_printf(reason, ", so it misses the required gain of %g%%%s", plan->threshold * 100,
                    found.within_floor ? " and 1 ns" : "");
        return STATUS_FAIL;
    }
    if (say_incomplete(plan, candidate, reason) || say_incomplete(plan, baseline, reason))
        return STATUS_INCONCLUSIVE;
    if (found.change == BENCH_FASTER && wins_only_by_warm_up(plan, candidate, baseline)) {
        text_printf(reason,
                    ", but %s was still getting faster, and may have caught up by its last "
                    "iterations; let the workload warm up for longer",
                    plan->baseline->name);
        return STATUS_INCONCLUSIVE;
    }
    if (found.change == BENCH_FASTER)
        return STATUS_PASS;
    text_printf(reason, ": too noisy to tell whether %s is %g%% faster; ", plan->candidate->name,
                plan->threshold * 100);
    bench_describe_need(found.launches_needed, "it", reason);
    return STATUS_INCONCLUSIVE;
}

/* Having been bound to R2R code is not enough: other code may have run while the clock did. */
static Verdict gate_hot_path(const HarnessPlan *plan, const Coverage *coverage, const char *pattern,
                             Arena *arena)
{
    ModuleImages images = module_images_of(coverage);
    Verdict verdict = coverage_gate_require_r2r(&images, pattern, arena);
    module_images_free(&images);
    KindSet others = JITTED_KINDS | KIND_BIT(CODE_INTERPRETED);
    const Trace *trace = coverage->trace;
    for (MethodId id = 0; verdict.status == STATUS_PASS && id < trace->methods.count; id++) {
        const Method *method = &trace->methods.items[id];
        const MethodCoverage *covered = &coverage->methods[id];
        if (!(covered->kinds & others) || !trace_method_matches(trace, method, pattern))
            continue;
        bool sure = plan->interval && (covered->sure_kinds & others);
        verdict.status = sure ? STATUS_FAIL : STATUS_INCONCLUSIVE;
        verdict.reason =
            arena_printf(arena, "%s: %s had R2R code, but also %s code %s", pattern,
                         trace_text(trace, method->name),
                         covered->kinds & JITTED_KINDS ? "jitted" : "interpreted",
                         sure             ? "during the steady state"
                         : plan->interval ? "at a time that the trace does not give"
                                          : "at some time; to leave out the warm-up, mark the "
                                            "timed part and name it in the plan's \"interval\"");
    }
    return verdict;
}

static void keep_worst(Verdict verdict, Status *status, Text *reason)
{
    if (verdict.status > *status)
        text_clear(reason);
    else if (verdict.status != STATUS_PASS || *status != STATUS_PASS)
        return;
    *status = verdict.status;
    text_separate(reason, ". ");
    text_add(reason, verdict.reason);
}

static Status judge_coverage(const HarnessResults *results, const ModeFigures *modes, Text *reason)
{
    const HarnessPlan *plan = &results->plan;
    const ModeFigures *candidate = figures_of(plan, modes, plan->candidate);
    if (!plan->hot_path.count && isnan(plan->min_coverage))
        return STATUS_NONE;
    /* A mode that was ignored still has a trace, which may show the hot path running otherwise. */
    if (candidate->effect.kind != EFFECT_IGNORED && say_not_in_effect(candidate, reason))
        return STATUS_INCONCLUSIVE;
    if (plan->candidate->kind == MODE_AOT)
        return say_not_in_effect(candidate, reason) ? STATUS_INCONCLUSIVE
                                                    : harness_judge_aot_path(plan, modes, reason);
    Coverage coverage;
    CoverageTotals totals;
    Error error = {""};
    if (!candidate->trace)
        error_set(&error, "%.900s", candidate->why_no_trace);
    if (!candidate->trace || !mode_coverage(plan->candidate, candidate->trace, plan->interval,
                                            &coverage, &totals, &error)) {
        text_printf(reason, "mode %s: %s", plan->candidate->name, error.message);
        return STATUS_INCONCLUSIVE;
    }
    Arena arena = {0};
    Status status = STATUS_NONE;
    for (size_t i = 0; i < plan->hot_path.count; i++)
        keep_worst(gate_hot_path(plan, &coverage, plan->hot_path.items[i], &arena), &status,
                   reason);
    if (!isnan(plan->min_coverage))
        keep_worst(coverage_gate_min_coverage(&coverage, &totals, plan->min_coverage, &arena),
                   &status, reason);
    arena_free(&arena);
    coverage_free(&coverage);
    return status == STATUS_PASS && say_not_in_effect(candidate, reason) ? STATUS_INCONCLUSIVE
                                                                         : status;
}

Verdict harness_gate_correctness(const HarnessResults *results, const ModeFigures *modes,
                                 Arena *arena)
{
    return run_gate("harness.correctness", judge_correctness, results, modes, arena);
}

Verdict harness_gate_throughput(const HarnessResults *results, const ModeFigures *modes,
                                Arena *arena)
{
    return run_gate("harness.throughput", judge_throughput, results, modes, arena);
}

Verdict harness_gate_coverage(const HarnessResults *results, const ModeFigures *modes, Arena *arena)
{
    return run_gate("harness.coverage", judge_coverage, results, modes, arena);
}
