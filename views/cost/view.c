#include "views/cost/view.h"

#include <string.h>

#include "model/runtime/topics.h"
#include "model/trace/trust.h"
#include "views/cost/estimate.h"
#include "views/cost/lines.h"
#include "views/cost/state.h"
#include "views/page/page_inputs.h"

#define NEEDS_LABELS                                                                               \
    "--group label needs samples with labels; add --measure alloc, lock, wait, throw or jit"

static void free_state(void *pointer)
{
    CostState *state = pointer;
    call_tree_free(&state->tree);
    branches_free(&state->branches);
    cost_profile_free(&state->profile);
    tallies_free(&state->tallies);
    lock_owners_free(&state->owners);
    ARRAY_FREE(state->centers);
    free(state->first_version);
    free(state->next_version);
}

static Grouping grouping_of(const Query *query)
{
    static const char *const names[] = {
        [GROUP_BY_MODULE] = "module",   [GROUP_BY_NAMESPACE] = "namespace",
        [GROUP_BY_TYPE] = "type",       [GROUP_BY_TIER] = "tier",
        [GROUP_BY_MANAGED] = "managed", [GROUP_BY_LABEL] = "label"};
    for (Grouping grouping = GROUP_BY_MODULE; grouping < COUNT_OF(names); grouping++)
        if (query_is(query, &OPTION_COST_GROUP, names[grouping]))
            return grouping;
    return GROUP_BY_METHOD;
}

static Patterns patterns_of(const Query *query, const Option *option)
{
    Patterns patterns = {0};
    for (const char *pattern = NULL; (pattern = query_nth(query, option, patterns.count));)
        ARRAY_PUSH(patterns, pattern);
    return patterns;
}

static bool asks_for_a_tree(const Query *query)
{
    return cost_asks_for_neighbours(query) || query_has(query, &OPTION_COST_TREE) ||
           query_has(query, &OPTION_COST_BOTTOM_UP) || query_has(query, &OPTION_COST_FLAME);
}

static bool check_modes(const Query *query, Error *error)
{
    if (query_has(query, &OPTION_COST_BOTTOM_UP) && cost_asks_for_neighbours(query))
        return error_set(error,
                         "--bottom-up cannot go with --callers or --callees; give one of them");
    if (query_has(query, &OPTION_COST_THREADS) && asks_for_a_tree(query))
        return error_set(
            error, "--threads is a list of its own; leave out the options that ask for a tree");
    if (query_has(query, &OPTION_COST_PROCESSES) &&
        (asks_for_a_tree(query) || query_has(query, &OPTION_COST_THREADS)))
        return error_set(error, "--processes is a list of its own; leave out --threads and the "
                                "options that ask for a tree");
    if (query_has(query, &OPTION_COST_WAITS) && query_has(query, &OPTION_RAW))
        return error_set(
            error,
            "--raw already counts the waits, so --waits would show nothing; give one of them");
    return true;
}

/* The scope is the caller's to free. */
static bool add_side(Page *page, CostState *state, const Input *input, int side,
                     const StackRules *rules, Scope *scope, Error *error)
{
    page->spans_processes = query_has(&page->query, &OPTION_COST_PROCESSES);
    if (!page_resolve_scope(page, input, side == SIDE_BASE, scope, error))
        return false;
    const Trace *trace = input->trace;
    const char *key = query_text(&page->query, &OPTION_COST_MEASURE);
    const Measure *blocked = state->shows_waits ? cost_profile_blocked_measure(trace, key) : NULL;
    const Measure *measure = blocked ? blocked : trace_find_measure(trace, key, error);
    if (!measure)
        return error_at(error, input->name);
    CostProfile profile = cost_profile(trace, measure, scope,
                                       (ProfileRules){.raw = query_has(&page->query, &OPTION_RAW)});
    Platform platform = platform_of(trace, query_text(&page->query, &OPTION_PLATFORM));
    call_tree_add(&state->tree, side, &profile, platform,
                  state->shows_waits && !blocked ? profile.waits : profile.work, rules);
    if (side == SIDE_SUBJECT)
        state->profile = profile;
    else
        cost_profile_free(&profile);
    if (measure != trace->ranked && measure->doubt)
        page_warn(page, "cost.doubtful-measure", "%s: %s", input_short_name(input), measure->doubt);
    if (side == SIDE_SUBJECT && measure->kind == MEASURE_LOCK)
        state->owners = lock_owners_find(trace, scope);
    if (!measure->samples.count && measure_is_of_events(measure)) {
        state->unrecorded[side] = topic_recorded(trace, topic_of_measure(measure)) != RECORDED_YES;
        if (state->unrecorded[side])
            page_warn(page, "cost.not-recorded", "%s: %s", input_short_name(input),
                      topic_explain_absence(trace, topic_of_measure(measure), &page->arena));
    } else if (!measure->samples.count)
        page_warn(page, "cost.no-samples", "%s has no samples; %s", input_short_name(input),
                  trust_sampler_advice(trace));
    return true;
}

static bool has_stacks(Page *page, const Input *input)
{
    if (!input || input->trace->has_stacks)
        return true;
    page_warn(
        page, "cost.no-stacks",
        "%s holds totals by name and no stacks, so there is no tree; export it again with stacks",
        input_short_name(input));
    return false;
}

static void compare_sides(Page *page, CostState *state)
{
    const Measure *subject = state->tree.sides[SIDE_SUBJECT].measure;
    const Measure *baseline = state->tree.sides[SIDE_BASE].measure;
    state->same_unit = subject->unit == baseline->unit;
    if (!state->same_unit)
        page_warn(page, "cost.units-differ",
                  "%s has the unit '%s' and the baseline '%s', so only shares are compared",
                  input_short_name(page->inputs.items[0].input), unit_name(subject->unit),
                  unit_name(baseline->unit));
    if (!measures_are_alike(subject, baseline))
        page_warn(page, "cost.samplers-differ",
                  "one trace measures %s and the other %s, which can explain most differences; "
                  "record both the same way",
                  measure_title(subject), measure_title(baseline));
}

static const char *why_empty(Page *page, const CostState *state)
{
    const Trace *trace = state->tree.sides[SIDE_SUBJECT].trace;
    const Measure *measure = state->profile.measure;
    if (!measure->samples.count)
        return cost_explain_no_samples(page, trace, measure);
    if (state->tree.sides[SIDE_SUBJECT].whole != 0)
        return cost_lists_labels(page) && query_has(&page->query, &OPTION_FILTER)
                   ? "No method on these stacks matches; the filter looks at methods, not at these "
                     "rows."
                   : "No sampled method matches.";
    if (measure_is_of_events(measure))
        return state->shows_waits ? "There are no idle waits or rethrown exceptions here."
               : state->profile.total_waits > 0
                   ? "There are only idle waits or rethrown exceptions here; --waits shows them."
                   : "None happened in the chosen time range and threads.";
    if (state->shows_waits)
        return "No thread was blocked or in native code here.";
    return state->profile.total_waits > 0 && state->profile.total_work == 0
               ? "The threads were blocked or in native code all the time; --waits shows where."
               : "There are no samples in the chosen time range and threads.";
}

/* A thread or a process has all its samples, whatever their frames. */
static StackRules rules_of(Page *page, bool as_tree)
{
    static const Option *const of_frames[] = {&OPTION_COST_FOLD, &OPTION_COST_HIDE,
                                              &OPTION_COST_GROUP, &OPTION_COST_MINE};
    const Query *query = &page->query;
    if (query_has(query, &OPTION_COST_THREADS) || query_has(query, &OPTION_COST_PROCESSES)) {
        for (size_t i = 0; i < COUNT_OF(of_frames); i++)
            page_warn_unused(page, of_frames[i], "on a list of threads or processes");
        return (StackRules){0};
    }
    StackRules rules = {patterns_of(query, &OPTION_COST_FOLD),
                        patterns_of(query, &OPTION_COST_HIDE),
                        as_tree ? query_text(query, &OPTION_FILTER) : NULL,
                        .mine = query_has(query, &OPTION_COST_MINE),
                        .skips_plumbing = as_tree && !query_has(query, &OPTION_RAW)};
    const Option *const naming[] = {&OPTION_COST_CALLERS, &OPTION_COST_CALLEES, &OPTION_FILTER};
    for (size_t i = 0; as_tree && i < COUNT_OF(naming); i++)
        if (query_has(query, naming[i]))
            ARRAY_PUSH(rules.kept, query_text(query, naming[i]));
    return rules;
}

/* On the screen, the grouping stays while the measures are stepped through. */
static bool choose_grouping(Page *page, const Trace *trace, Grouping *grouping, Error *error)
{
    *grouping = grouping_of(&page->query);
    const Measure *measure =
        trace_find_measure(trace, query_text(&page->query, &OPTION_COST_MEASURE), error);
    if (*grouping != GROUP_BY_LABEL || !measure || measure_label_title(measure))
        return true;
    *grouping = GROUP_BY_METHOD;
    return page->query.on_screen || error_set(error, NEEDS_LABELS);
}

static bool concerns_sampler(const Note *note)
{
    static const char *const ids[] = {
        "trace.unresolved", "trace.cut-stacks",     "trace.all-external", "trace.unknown-place",
        "etl.no-stacks",    "etl.interval-changed", "etl.not-time"};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (strcmp(note->id, ids[i]) == 0)
            return true;
    return false;
}

static bool build_estimate(Page *page, Error *error)
{
    const Query *query = &page->query;
    if (grouping_of(query) == GROUP_BY_LABEL && !query_has(query, &OPTION_COST_MEASURE))
        return error_set(error, NEEDS_LABELS);
    Charging charging = {grouping_of(query), query_has(query, &OPTION_RAW),
                         query_text(query, &OPTION_PLATFORM), .stacks = rules_of(page, false),
                         .measure = query_text(query, &OPTION_COST_MEASURE)};
    bool ok = cost_build_estimate(page, &charging, error);
    ARRAY_FREE(charging.stacks.fold);
    ARRAY_FREE(charging.stacks.hide);
    return ok;
}

static bool build(Page *page, Error *error)
{
    const Query *query = &page->query;
    if (query_has(query, &OPTION_COST_LINES))
        return cost_build_lines(page, error);
    if (cost_asks_for_estimate(query))
        return build_estimate(page, error);
    Sides sides;
    if (!check_modes(query, error) ||
        !page_choose_sides(page, input_has_trace, COST_LACKS_TRACE, &sides, error))
        return false;
    if (!sides.subject)
        return true;
    page_warn_of_unused_base(page);
    Grouping grouping;
    if (!choose_grouping(page, sides.subject->trace, &grouping, error))
        return false;
    CostState *state = page_new_state(page, sizeof *state, free_state);
    state->tree = call_tree_new(centers_new(grouping, query_has(query, &OPTION_RAW)));
    state->branches.tree = &state->tree;
    state->shows_waits = query_has(query, &OPTION_COST_WAITS);

    if (query_has(query, &OPTION_COST_BOTTOM_UP))
        page_warn_unused(page, &OPTION_COST_TREE, "with --bottom-up");
    bool stacked = has_stacks(page, sides.subject) && has_stacks(page, sides.baseline);
    bool as_tree = stacked && (asks_for_a_tree(query) || cost_lists_labels(page));
    if (as_tree)
        page_warn_unused(page, &OPTION_COST_INCLUSIVE, "on a tree, which goes by total");
    StackRules rules = rules_of(page, as_tree);
    Scope scopes[SIDE_COUNT] = {0};
    bool ok =
        add_side(page, state, sides.subject, SIDE_SUBJECT, &rules, &scopes[SIDE_SUBJECT], error) &&
        (!sides.baseline ||
         add_side(page, state, sides.baseline, SIDE_BASE, &rules, &scopes[SIDE_BASE], error));
    if (ok) {
        call_tree_finish(&state->tree);
        if (measure_is_of_events(state->profile.measure)) {
            state->tallies = tallies_of(&state->tree);
            page_drop_warnings(page, concerns_sampler);
        }
        if (sides.baseline)
            compare_sides(page, state);
        page->call_tree = &state->tree;
        page->empty = why_empty(page, state);
        if (query_has(query, &OPTION_COST_THREADS))
            cost_list_threads(page, state, &scopes[SIDE_SUBJECT]);
        else if (query_has(query, &OPTION_COST_PROCESSES))
            cost_list_processes(page, state);
        else
            (as_tree ? cost_list_branches : cost_list_centers)(page, state);
        cost_summarise(page, state, &scopes[SIDE_SUBJECT]);
    }
    for (int side = 0; side < SIDE_COUNT; side++)
        scope_free(&scopes[side]);
    ARRAY_FREE(rules.fold);
    ARRAY_FREE(rules.hide);
    ARRAY_FREE(rules.kept);
    return ok;
}

static const Option *const options[] = {
    &OPTION_COST_MEASURE,   &OPTION_COST_TREE,    &OPTION_COST_BOTTOM_UP,
    &OPTION_COST_FLAME,     &OPTION_COST_CALLERS, &OPTION_COST_CALLEES,
    &OPTION_COST_LINES,     &OPTION_COST_THREADS, &OPTION_COST_PROCESSES,
    &OPTION_CENTER,         &OPTION_REPLICATES,   &OPTION_MIN_SHARE,
    &OPTION_MAX_UNRESOLVED, &OPTION_COST_GROUP,   &OPTION_COST_MINE,
    &OPTION_COST_INCLUSIVE, &OPTION_COST_FOLD,    &OPTION_COST_HIDE,
    &OPTION_FILTER,         &OPTION_RAW,          &OPTION_COST_WAITS,
    SCOPE_OPTIONS,          &OPTION_TRACED_CASE,  &OPTION_PLATFORM,
    &OPTION_SUBJECT,        &OPTION_BASELINE,     NULL,
};

const View cost_view = {
    .command = COST_COMMAND,
    .title = "Cost",
    .digit = '3',
    .arguments = "TRACE...",
    .purpose = "where the time goes: a list, trees and a flame graph",
    .options = options,
    .keys = cost_keys,
    .feeds_overview = true,
    .suits = input_has_trace,
    .build = build,
};
