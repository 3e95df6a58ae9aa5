#include "model/harness/modes.h"

#include <math.h>
#include <string.h>

#include "model/bench/pool.h"
#include "model/harness/effect.h"

const char *effect_name(EffectKind kind)
{
    static const char *const names[] = {
        [EFFECT_CONFIRMED] = "confirmed",     [EFFECT_UNCHECKED] = "unchecked",
        [EFFECT_UNCONFIRMED] = "unconfirmed", [EFFECT_IGNORED] = "ignored",
        [EFFECT_UNAVAILABLE] = "unavailable", [EFFECT_FAILED] = "failed"};
    return names[kind];
}

/* The part of an input's name before its file name, in a folder or an archive. */
static Slice folder_of(const Input *input)
{
    Slice name = slice_of(input->name);
    size_t start = strcmp(input->name, input->path) == 0 ? 0 : strlen(input->path) + 1;
    return slice_until(name, name.len - slice_file_name(slice_from(name, start)).len);
}

static bool is_trace_of(const Input *input, Slice folder, const HarnessLaunch *launch)
{
    if (!input->trace || strncmp(input->name, folder.data, folder.len) != 0)
        return false;
    Slice file = slice_from(slice_of(input->name), folder.len);
    Slice suffix = slice_from(file, strlen(launch->trace));
    return slice_starts(file, launch->trace) && (!suffix.len || slice_is(suffix, ".gz")) &&
           (double)input->bytes == launch->trace_bytes;
}

const Input *mode_trace(const Workspace *workspace, const Input *results, const HarnessMode *mode)
{
    for (size_t i = 0; i < results->harness->launches.count; i++) {
        const HarnessLaunch *launch = &results->harness->launches.items[i];
        for (size_t j = 0; launch->mode == mode && launch->trace && j < workspace->inputs.count;
             j++)
            if (is_trace_of(workspace->inputs.items[j], folder_of(results), launch))
                return workspace->inputs.items[j];
    }
    return NULL;
}

bool mode_coverage(const HarnessMode *mode, const Input *trace, const char *interval,
                   Coverage *coverage, CoverageTotals *totals, Error *error)
{
    Scope scope;
    ScopeRequest request = WHOLE_TRACE;
    request.interval = interval;
    bool ok = scope_resolve(&scope, trace->trace, &request, error);
    if (ok && scope.broken)
        ok = error_set(
            error,
            "the marks of its steady state do not pair up (%s); write a stop event for each start",
            text_str(&scope.doubt));
    *totals = (CoverageTotals){0};
    if (ok) {
        *coverage =
            coverage_compute(trace, &scope, platform_of(trace->trace, mode->platform), false);
        for (MethodId id = 0; id < trace->trace->methods.count; id++)
            if (coverage->methods[id].present)
                coverage_add_to_totals(coverage, id, totals);
    }
    scope_free(&scope);
    return ok;
}

/* A traced launch that printed all that a timed one does, and failed only after that. */
static bool failed_at_its_end(const HarnessResults *results, const HarnessLaunch *launch)
{
    if (!launch || launch->purpose != LAUNCH_TRACED || launch->outcome == LAUNCH_OK ||
        !launch->report.iteration_count)
        return false;
    for (size_t i = 0; i < results->launches.count; i++) {
        const HarnessLaunch *timed = &results->launches.items[i];
        if (timed->mode == launch->mode && timed->purpose == LAUNCH_TIMED &&
            timed->outcome == LAUNCH_OK)
            return launch->report.results.count == timed->report.results.count;
    }
    return false;
}

static void note_failure(const HarnessResults *results, const HarnessLaunch *launch,
                         ModeFigures *figures)
{
    if (figures->failures++ == 0)
        figures->failure = launch;
    if (!figures->costly_failure && !failed_at_its_end(results, launch))
        figures->costly_failure = launch;
}

static const char *why_no_trace(const ModeFigures *figures, Arena *arena)
{
    const HarnessLaunch *traced = figures->traced;
    if (figures->mode->tracing == TRACING_NONE)
        return "it was not traced; remove \"trace\": \"none\" from the plan";
    if (!traced)
        return "the run ended before its traced launch; run the plan again";
    if (traced->trace)
        return arena_printf(arena, "%s is missing or was changed; open the whole results folder",
                            traced->trace);
    return arena_printf(arena, "its traced launch gave no trace: %s",
                        traced->problem ? traced->problem : "no reason given");
}

static Effect read_trace(ModeFigures *figures, Arena *arena)
{
    Effect effect = {EFFECT_UNCHECKED, .reason = "the plan names no kind of code to look for in "
                                                 "its trace; add \"like\", \"shows\" or \"lacks\""};
    bool checkable = harness_mode_is_checkable(figures->mode);
    Coverage coverage;
    Error error;
    if (!figures->trace)
        return checkable ? (Effect){EFFECT_UNCONFIRMED, .reason = figures->why_no_trace} : effect;
    if (!mode_coverage(figures->mode, figures->trace, NULL, &coverage, &figures->totals, &error))
        return (Effect){EFFECT_UNCONFIRMED, .reason = arena_strdup(arena, error.message)};
    figures->knows_r2r = coverage_can_show_r2r(&coverage);
    if (checkable)
        effect = effect_in_trace(figures->mode, &coverage, &figures->totals, arena);
    coverage_free(&coverage);
    return effect;
}

static void sum_up_times(const HarnessResults *results, ModeFigures *figures, Arena *arena)
{
    size_t room = results->launches.count;
    BenchLaunch *timed = arena_alloc(arena, room * sizeof *timed);
    double *quartiles = xcalloc(2 * room + 1, sizeof *quartiles);
    double *startups = quartiles + room;
    size_t count = 0;
    size_t startup_count = 0;
    for (size_t i = 0; i < room; i++) {
        const HarnessLaunch *launch = &results->launches.items[i];
        if (launch->mode != figures->mode || launch->purpose != LAUNCH_TIMED ||
            launch->outcome != LAUNCH_OK)
            continue;
        timed[count] = bench_launch_of(launch->report.iterations, launch->report.iteration_count);
        quartiles[count] = timed[count].quartile;
        figures->warming_launches += bench_drift(&timed[count]) < 0;
        count++;
        if (!isnan(launch->report.startup))
            startups[startup_count++] = launch->report.startup;
    }
    figures->timed = (BenchLaunches){timed, count};
    figures->time = stats_median(quartiles, count);
    figures->startup = stats_median(startups, startup_count);
    free(quartiles);
    if (figures->trace && figures->traced && figures->traced->report.iteration_count) {
        const WorkloadReport *report = &figures->traced->report;
        figures->overhead =
            bench_launch_of(report->iterations, report->iteration_count).quartile / figures->time -
            1;
    }
}

ModeFigures mode_figures(const HarnessResults *results, const HarnessMode *mode, const Input *trace,
                         Arena *arena)
{
    ModeFigures figures = {.mode = mode, .trace = trace, .overhead = NAN};
    const char *lacking = NULL;
    bool ran = false;
    for (size_t i = 0; i < results->launches.count; i++) {
        const HarnessLaunch *launch = &results->launches.items[i];
        if (launch->mode != mode)
            continue;
        if (launch->purpose == LAUNCH_TRACED)
            figures.traced = launch;
        if (launch->outcome == LAUNCH_UNAVAILABLE)
            lacking = launch->problem;
        else if (launch->outcome == LAUNCH_OK)
            ran |= launch->purpose != LAUNCH_BUILD;
        else
            note_failure(results, launch, &figures);
    }
    sum_up_times(results, &figures, arena);
    figures.why_no_trace = trace ? NULL : why_no_trace(&figures, arena);
    figures.effect = effect_with_images(results, mode, read_trace(&figures, arena), arena);
    if (figures.effect.kind == EFFECT_UNCONFIRMED && failed_at_its_end(results, figures.traced))
        figures.effect.lacks_trace_end |= !figures.traced->trace;
    const char *ignored = effect_why_profile_is_ignored(results, mode, arena);
    if (ignored && figures.effect.kind < EFFECT_IGNORED)
        figures.effect = (Effect){EFFECT_IGNORED, .reason = ignored};
    if (lacking)
        figures.effect = (Effect){EFFECT_UNAVAILABLE, .reason = lacking};
    else if (figures.failure && !ran && figures.effect.kind != EFFECT_UNAVAILABLE)
        figures.effect = (Effect){
            EFFECT_FAILED,
            .reason = arena_printf(arena, "its %s %s",
                                   figures.failure->purpose == LAUNCH_BUILD ? "build" : "workload",
                                   figures.failure->problem)};
    return figures;
}
