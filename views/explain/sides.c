/* Which traces are replicates of each other, and which stand against which. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "model/bench/traces.h"
#include "model/core/number.h"
#include "model/core/pattern.h"
#include "views/bench/view.h"
#include "views/explain/state.h"
#include "views/page/benchmark_choice.h"
#include "views/page/page_inputs.h"

const Option OPTION_EXPLAIN_BENCHMARK = {"benchmark", VALUE_TEXT, "PAT",
                                         .help = "only the benchmarks that match"};

typedef struct {
    Page *page;
    ExplainState *state;
    InputList traces[SIDE_COUNT], reports[SIDE_COUNT];
    ProfileSides saved; /* from files of their own */
    BenchRules rules;
} InputPairing;

static bool is_saved_profile(const Input *input)
{
    return input->profile && !input->trace;
}

/* The path below the argument that brought the input in; "" for an argument itself. */
static const char *path_in_argument(const Workspace *workspace, const Input *input,
                                    const char **argument)
{
    for (size_t i = 0; i < workspace->arguments.count; i++) {
        *argument = workspace->arguments.items[i].path;
        size_t len = strlen(*argument);
        if (workspace->arguments.items[i].is_base == input->is_base && len &&
            strncmp(input->name, *argument, len) == 0 &&
            (input->name[len] == '/' || input->name[len] == ':' || (*argument)[len - 1] == '/'))
            return input->name + len + ((*argument)[len - 1] != '/');
    }
    return "";
}

/* A folder that holds a profile may hold the build that consumed it. */
static AssemblySet *assemblies_beside(const Page *page, const Input *profile)
{
    Error unused;
    const char *folder = NULL;
    AssemblyStore *store = page->workspace->assemblies;
    bool in_folder = *path_in_argument(page->workspace, profile, &folder) && !profile->member;
    return store && in_folder ? store->open(store, &folder, 1, &unused) : NULL;
}

static bool find_saved_profiles(InputPairing *pairing, Error *error)
{
    Page *page = pairing->page;
    ProfileSides *saved = &pairing->saved;
    Sides sides;
    if (!inputs_choose_sides(page->workspace, &page->query, is_saved_profile, &sides, error) ||
        !page_open_assemblies(page, &OPTION_ASSEMBLIES, &saved->assemblies[SIDE_SUBJECT], error) ||
        !page_open_assemblies(page, &OPTION_OLD_ASSEMBLIES, &saved->assemblies[SIDE_BASE], error))
        return false;
    const Input *inputs[] = {[SIDE_BASE] = sides.baseline, [SIDE_SUBJECT] = sides.subject};
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (!inputs[side])
            continue;
        page_show_input(page, inputs[side], side == SIDE_BASE);
        saved->profiles[side] = inputs[side]->profile;
        if (!saved->assemblies[side])
            saved->assemblies[side] = assemblies_beside(page, inputs[side]);
    }
    return true;
}

/* What the runs themselves recorded says most, unless a saved profile can be judged for fit. */
static ProfileSides profiles_for(const InputPairing *pairing, const InputList traces[SIDE_COUNT])
{
    ProfileSides sides = pairing->saved;
    if (sides.profiles[SIDE_SUBJECT] && sides.assemblies[SIDE_SUBJECT])
        return sides;
    for (int side = 0; side < SIDE_COUNT; side++)
        for (size_t i = traces[side].count; i-- > 0;)
            if (traces[side].items[i]->profile)
                sides.profiles[side] = traces[side].items[i]->profile;
    return sides;
}

static bool add_run(Page *page, const Input *input, int side, Runs *runs, Error *error)
{
    Run run = {input, side,
               .platform = platform_of(input->trace, query_text(&page->query, &OPTION_PLATFORM))};
    Error fault;
    page_show_input(page, input, side == SIDE_BASE);
    if (!bench_is_profiled_in(input)) {
        if (!page_resolve_scope(page, input, side == SIDE_BASE, &run.scope, error))
            return false;
    } else if (!page_measured_scope(page, input, &run.scope, &fault)) {
        page_warn(page, "explain.unmeasured", "%s: %s", input_short_name(input), fault.message);
        return true;
    }
    ARRAY_PUSH(*runs, run);
    return true;
}

static void doubt_runs(Page *page, const Runs *runs)
{
    const Run *first = &runs->items[0];
    for (size_t i = 1; i < runs->count; i++) {
        const Input *input = runs->items[i].input;
        if (!measures_are_alike(first->input->trace->ranked, input->trace->ranked)) {
            page_warn(page, "explain.samplers-differ",
                      "%s and %s come from different samplers, which can explain most differences; "
                      "record both the same way",
                      input_short_name(first->input), input_short_name(input));
            return;
        }
    }
}

static bool add_comparison(InputPairing *pairing, Comparison facts,
                           const InputList traces[SIDE_COUNT], Error *error)
{
    Page *page = pairing->page;
    const char *only = query_text(&page->query, &OPTION_EXPLAIN_BENCHMARK);
    if (only && !(facts.benchmark && pattern_matches(only, slice_of(facts.benchmark))))
        return true;
    Comparison *comparison = arena_alloc(&page->arena, sizeof *comparison);
    *comparison = facts;
    comparison->is_timed &= isfinite(comparison->timing.ratio) && comparison->timing.ratio > 0 &&
                            comparison->timing.base_ns > 0;
    ARRAY_PUSH(pairing->state->comparisons, comparison);
    Runs runs = {0};
    size_t counts[SIDE_COUNT] = {0};
    bool ok = true;
    for (int side = SIDE_SUBJECT; side >= SIDE_BASE; side--) {
        for (size_t i = 0; i < traces[side].count && ok; i++)
            ok = add_run(page, traces[side].items[i], side, &runs, error);
        counts[side] = runs.count - counts[SIDE_SUBJECT];
    }
    comparison->is_traced = ok && counts[SIDE_BASE] && counts[SIDE_SUBJECT];
    if (!comparison->is_traced) {
        work_free(&(Work){.runs = runs});
        return ok;
    }
    doubt_runs(page, &runs);
    ProfileSides profiles = profiles_for(pairing, traces);
    comparison->explanation = explain(
        runs, &profiles, comparison->is_timed ? &comparison->timing : NULL, &pairing->rules);
    return true;
}

static bool add_benchmark(InputPairing *pairing, const BenchPair *pair, Error *error)
{
    Page *page = pairing->page;
    const BenchSeries *series[] = {[SIDE_BASE] = pair->base, [SIDE_SUBJECT] = pair->subject};
    InputList traces[SIDE_COUNT] = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < series[side]->runs.count; i++) {
            const Input *trace = bench_trace_of(page->workspace, series[side]->runs.items[i]);
            if (trace && !input_list_has(&traces[side], trace))
                ARRAY_PUSH(traces[side], trace);
        }
    }
    Text label = {0};
    benchmark_label(pair->subject->runs.items[0], &label);
    const BenchCase *first = pair->subject->first;
    const char *name = arena_strdup(&page->arena, text_str(&label));
    const char *short_name =
        arena_printf(&page->arena, "%s%s", first->short_name, name + strlen(first->name));
    Comparison facts = {name, short_name, name, true, .timing = pair->time};
    bool ok = add_comparison(pairing, facts, traces, error);
    text_free(&label);
    ARRAY_FREE(traces[SIDE_BASE]);
    ARRAY_FREE(traces[SIDE_SUBJECT]);
    return ok;
}

static bool pair_by_reports(InputPairing *pairing, Error *error)
{
    BenchPool pools[SIDE_COUNT];
    BenchSeriesList lists[SIDE_COUNT] = {0};
    for (int side = SIDE_SUBJECT; side >= SIDE_BASE; side--) {
        pools[side] = bench_pool(pairing->reports[side].items, pairing->reports[side].count);
        for (size_t i = 0; i < pools[side].inputs.count; i++)
            page_show_input(pairing->page, pools[side].inputs.items[i], side == SIDE_BASE);
        for (size_t i = 0; i < pools[side].series.count; i++)
            ARRAY_PUSH(lists[side], &pools[side].series.items[i]);
    }
    BenchComparison compared =
        bench_compare(&lists[SIDE_SUBJECT], &lists[SIDE_BASE], PAIR_SAME_JOBS, &pairing->rules);
    bool ok = true;
    for (size_t i = 0; i < compared.pairs.count && ok; i++) {
        const BenchPair *pair = &compared.pairs.items[i];
        if (pair->subject && pair->base && pair->subject->launches.count &&
            pair->base->launches.count)
            ok = add_benchmark(pairing, pair, error);
    }
    ARRAY_FREE(compared.pairs);
    for (int side = 0; side < SIDE_COUNT; side++) {
        ARRAY_FREE(lists[side]);
        bench_pool_free(&pools[side]);
    }
    return ok;
}

/* Without a report, each trace is a launch, and its marks give the iterations. */
static void time_by_marks(InputPairing *pairing, const InputList traces[SIDE_COUNT],
                          size_t comparisons, Comparison *comparison)
{
    Arena *arena = &pairing->page->arena;
    BenchLaunches sides[SIDE_COUNT] = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        BenchLaunch *launches = arena_alloc(arena, traces[side].count * sizeof *launches);
        sides[side].items = launches;
        Map by_times = {0}; /* a copy is no launch of its own */
        for (size_t i = 0; i < traces[side].count; i++) {
            IterationTimes times = {0};
            bench_trace_times(traces[side].items[i]->trace, &times);
            size_t size = times.count * sizeof(double);
            uint32_t *seen = map_slot(&by_times, map_hash_bytes(times.items, size, 0));
            if (size && *seen == NO_ID)
                launches[sides[side].count++] = bench_launch_of(
                    memcpy(arena_alloc(arena, size), times.items, size), times.count);
            *seen = 0;
            ARRAY_FREE(times);
        }
        map_free(&by_times);
    }
    comparison->is_timed = sides[SIDE_BASE].count && sides[SIDE_SUBJECT].count;
    if (!comparison->is_timed)
        return;
    comparison->timing =
        bench_judge(sides[SIDE_SUBJECT], sides[SIDE_BASE], &pairing->rules, comparisons);
}

/* A file's name without what numbers replicates: digits, and letters that stand alone. */
static void add_stem(const Workspace *workspace, const Input *input, Text *out)
{
    const char *unused = NULL;
    Slice path = slice_of(path_in_argument(workspace, input, &unused));
    Slice file = slice_file_name(path);
    path.len -= file.len - slice_find(file, ".");
    while (path.len) {
        size_t word = 0;
        while (word < path.len && isalpha((unsigned char)path.data[word]))
            word++;
        if (word > 1) {
            text_separate(out, "-");
            text_add_slice(out, slice_until(path, word));
        }
        path = slice_from(path, MAX(word, 1U));
    }
}

static const char *program_of(const Input *input)
{
    const Trace *trace = input->trace;
    return trace->processes.count == 1 ? trace_text(trace, trace->processes.items[0].name) : "";
}

typedef struct {
    const Input *input;
    int side;
    NameId stem, group;
} Labelled;

typedef ARRAY(Labelled) LabelledList;

static LabelledList label_traces(const InputPairing *pairing, bool has_reports, Names *labels)
{
    LabelledList list = {0};
    Text text = {0};
    for (int side = SIDE_SUBJECT; side >= SIDE_BASE; side--) {
        for (size_t i = 0; i < pairing->traces[side].count; i++) {
            const Input *input = pairing->traces[side].items[i];
            bool of_benchmark = bench_is_profiled_in(input);
            text_clear(&text);
            if (of_benchmark) {
                bench_trace_name(input, &text);
                text_add_char(&text, '\n');
                text_add_slice(&text, bench_trace_job(input->trace));
            } else {
                add_stem(pairing->page->workspace, input, &text);
            }
            NameId stem = names_intern(labels, text_slice(&text));
            if ((input->trace->ranked->samples.count || input->trace->marks.count) &&
                !(of_benchmark && has_reports))
                ARRAY_PUSH(list, (Labelled){input, side, stem, of_benchmark ? stem : NO_ID});
        }
    }
    text_free(&text);
    return list;
}

/* Files that are named alike on both sides go together. The rest go by their program, unless each
 * side has just one, which may have been renamed. */
static void group_traces(LabelledList *list, Names *labels)
{
    const char *programs[SIDE_COUNT] = {0};
    bool several_programs = false;
    for (size_t i = 0; i < list->count; i++) {
        Labelled *trace = &list->items[i];
        for (size_t n = 0; n < list->count && trace->stem; n++)
            if (list->items[n].side != trace->side && list->items[n].stem == trace->stem)
                trace->group = trace->stem;
        const char **program = &programs[trace->side];
        if (trace->group != NO_ID)
            continue;
        several_programs |= *program && strcmp(*program, program_of(trace->input)) != 0;
        *program = program_of(trace->input);
    }
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].group == NO_ID)
            list->items[i].group =
                several_programs ? names_intern(labels, slice_of(program_of(list->items[i].input)))
                                 : 0;
}

static bool add_group(InputPairing *pairing, const LabelledList *list, NameId group,
                      const Names *labels, Error *error)
{
    Page *page = pairing->page;
    InputList traces[SIDE_COUNT] = {0};
    size_t subjects = 0;
    for (size_t i = 0; i < list->count; i++) {
        subjects += list->items[i].side == SIDE_SUBJECT;
        if (list->items[i].group == group)
            ARRAY_PUSH(traces[list->items[i].side], list->items[i].input);
    }
    bool ok = true;
    if (traces[SIDE_BASE].count && traces[SIDE_SUBJECT].count) {
        Slice label = names_slice(labels, group);
        const char *name = arena_copy(&page->arena, label.data, slice_find(label, "\n"));
        Comparison facts = {name, .short_name = name};
        if (bench_is_profiled_in(traces[SIDE_SUBJECT].items[0])) {
            facts.benchmark = name;
            time_by_marks(pairing, traces, subjects / traces[SIDE_SUBJECT].count, &facts);
        }
        ok = add_comparison(pairing, facts, traces, error);
    } else if (traces[SIDE_BASE].count || traces[SIDE_SUBJECT].count) {
        page_warn(page, "explain.unpaired",
                  "%s has no matching trace to compare with, so it is left out",
                  traces[traces[SIDE_SUBJECT].count > 0].items[0]->name);
    }
    ARRAY_FREE(traces[SIDE_BASE]);
    ARRAY_FREE(traces[SIDE_SUBJECT]);
    return ok;
}

static bool pair_by_names(InputPairing *pairing, bool has_reports, Error *error)
{
    Names *labels = names_new();
    LabelledList list = label_traces(pairing, has_reports, labels);
    group_traces(&list, labels);
    bool ok = true;
    for (NameId group = 0; group < names_count(labels) && ok; group++)
        ok = add_group(pairing, &list, group, labels, error);
    ARRAY_FREE(list);
    names_free(labels);
    return ok;
}

bool explain_find_comparisons(Page *page, ExplainState *state, Error *error)
{
    InputPairing pairing = {page, .state = state};
    const Workspace *workspace = page->workspace;
    bool ok = bench_read_rules(&page->query, &pairing.rules, error) &&
              inputs_choose_replicates(workspace, &page->query, input_has_trace,
                                       &pairing.traces[SIDE_SUBJECT], &pairing.traces[SIDE_BASE],
                                       error) &&
              inputs_choose_replicates(workspace, &page->query, input_has_report,
                                       &pairing.reports[SIDE_SUBJECT], &pairing.reports[SIDE_BASE],
                                       error);
    /* A baseline that was picked among the subjects stands against one of them. */
    if (pairing.traces[SIDE_BASE].count && !pairing.traces[SIDE_BASE].items[0]->is_base &&
        !query_has(&page->query, &OPTION_SUBJECT))
        pairing.traces[SIDE_SUBJECT].count = MIN(pairing.traces[SIDE_SUBJECT].count, 1U);
    bool has_reports = pairing.reports[SIDE_BASE].count && pairing.reports[SIDE_SUBJECT].count;
    bool has_traces = pairing.traces[SIDE_BASE].count && pairing.traces[SIDE_SUBJECT].count;
    ok = ok && (!has_traces || find_saved_profiles(&pairing, error)) &&
         (!has_reports || pair_by_reports(&pairing, error)) &&
         (!has_traces || pair_by_names(&pairing, has_reports, error));
    for (int side = 0; side < SIDE_COUNT; side++) {
        ARRAY_FREE(pairing.traces[side]);
        ARRAY_FREE(pairing.reports[side]);
    }
    return ok;
}
