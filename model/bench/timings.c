#include "model/bench/timings.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "model/core/pattern.h"
#include "model/harness/modes.h"

typedef struct {
    const char *name, *short_names[3];
    const char *condition, *parameters;
    BenchLaunches launches;
    size_t failures;
    Timing origin;           /* without its figures */
    const char *why_ignored; /* of a mode that did not take effect, or NULL */
} ConditionRuns;

typedef ARRAY(ConditionRuns) RunsList;

static void add_modes(RunsList *list, const HarnessResults *results, Arena *arena)
{
    for (size_t i = 0; i < results->plan.mode_count; i++) {
        const HarnessMode *mode = &results->plan.modes[i];
        ModeFigures figures = mode_figures(results, mode, NULL, arena);
        ARRAY_PUSH(
            *list,
            (ConditionRuns){results->plan.name,
                            {"", "", ""},
                            mode->name,
                            "",
                            figures.timed,
                            figures.failures,
                            {.mode = mode},
                            figures.effect.kind == EFFECT_IGNORED ? figures.effect.reason : NULL});
    }
}

static bool has_condition(const ConditionRuns *runs, const char *condition)
{
    if (!condition || strcasecmp(runs->condition, condition) == 0)
        return true;
    size_t len = strlen(condition);
    for (const char *at = runs->parameters; *at; at += strcspn(at, "&"), at += *at != 0)
        if (strncasecmp(at, condition, len) == 0 && (!at[len] || at[len] == '&'))
            return true;
    return false;
}

static bool has_workload(const ConditionRuns *runs, const char *workload, bool by_part)
{
    if (!workload || by_part)
        return !workload || pattern_matches(workload, slice_of(runs->name));
    bool whole = strcasecmp(runs->name, workload) == 0;
    for (size_t i = 0; i < COUNT_OF(runs->short_names); i++)
        whole |= strcasecmp(runs->short_names[i], workload) == 0;
    return whole;
}

static bool take(const ConditionRuns *runs, Timing *timing, Error *error)
{
    *timing = runs->origin;
    if (runs->why_ignored)
        return error_set(error, "did not take effect: %.600s", runs->why_ignored);
    if (runs->failures)
        return error_set(error, "has failed runs; find out why, and run it again");
    if (runs->launches.count < FEWEST_LAUNCHES)
        return error_set(error, "has %zu of the %d launches that are needed; run more",
                         runs->launches.count, FEWEST_LAUNCHES);
    for (size_t i = 0; i < runs->launches.count; i++) {
        double time = bench_launch_time(&runs->launches.items[i]);
        if (!(time > 0))
            return error_set(error, "has a time of 0; give it more work");
        moments_add(&timing->logs, log(time));
    }
    return true;
}

static bool pick(const RunsList *list, const char *workload, const char *condition, Timing *timing,
                 Error *error)
{
    /* A whole name is never given up for a part of another, even where its condition is missing. */
    bool by_part = true;
    for (size_t i = 0; i < list->count; i++)
        by_part &= !has_workload(&list->items[i], workload, false);
    const ConditionRuns *found = NULL;
    for (size_t i = 0; i < list->count; i++) {
        const ConditionRuns *runs = &list->items[i];
        if (!has_workload(runs, workload, by_part) || !has_condition(runs, condition))
            continue;
        if (found)
            return error_set(error, "could be %.200s (%.80s) or %.200s (%.80s); name one",
                             found->name, found->condition, runs->name, runs->condition);
        found = runs;
    }
    return found ? take(found, timing, error)
                 : error_set(error, "has no timings; record them, or check the names");
}

bool timing_find(InputSpan inputs, const char *workload, const char *condition, Timing *timing,
                 Arena *arena, Error *error)
{
    InputList reports = {0};
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i]->bench)
            ARRAY_PUSH(reports, inputs.items[i]);
    BenchPool pool = bench_pool(reports.items, reports.count);
    RunsList list = {0};
    for (size_t i = 0; i < pool.series.count; i++) {
        const BenchSeries *series = &pool.series.items[i];
        const BenchCase *first = series->first;
        size_t bytes = series->runs.count * sizeof *series->runs.items;
        const BenchRun *runs = memcpy(arena_alloc(arena, bytes), series->runs.items, bytes);
        ARRAY_PUSH(list,
                   (ConditionRuns){first->name,
                                   {first->short_name, first->method, first->title},
                                   first->job->id,
                                   first->parameters,
                                   series->launches,
                                   series->failed_runs + ((series->doubts & DOUBT_PARTIAL) != 0),
                                   {.runs = runs, .run_count = series->runs.count},
                                   NULL});
    }
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i]->harness)
            add_modes(&list, inputs.items[i]->harness, &pool.arena);
    bool ok = pick(&list, workload, condition, timing, error);
    ARRAY_FREE(list);
    ARRAY_FREE(reports);
    bench_pool_free(&pool);
    return ok;
}

static bool is_same_run(BenchRun a, BenchRun b)
{
    return strcmp(a.result->name, b.result->name) == 0 &&
           strcmp(a.result->job->id, b.result->job->id) == 0 && bench_same_run(a, b);
}

bool timings_share_runs(const Timing *a, const Timing *b)
{
    bool shared = a->mode && a->mode == b->mode;
    for (size_t i = 0; i < a->run_count; i++)
        for (size_t n = 0; n < b->run_count; n++)
            shared |= is_same_run(a->runs[i], b->runs[n]);
    return shared;
}

TimeRatio timing_ratio(const Timing *subject, const Timing *base)
{
    Bounds bounds = t_difference_bounds(subject->logs, base->logs);
    return (TimeRatio){exp(subject->logs.mean - base->logs.mean), exp(bounds.low),
                       exp(bounds.high)};
}
