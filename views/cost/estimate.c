#include "views/cost/estimate.h"

#include <math.h>

#include "model/bench/traces.h"
#include "model/core/number.h"
#include "views/cost/state.h"
#include "views/page/page_inputs.h"

static bool is_flat(const Query *query)
{
    static const Option *const modes[] = {
        &OPTION_COST_TREE,    &OPTION_COST_BOTTOM_UP, &OPTION_COST_FLAME,
        &OPTION_COST_THREADS, &OPTION_COST_CALLERS,   &OPTION_COST_CALLEES,
        &OPTION_COST_WAITS,   &OPTION_COST_PROCESSES, NULL};
    return !query_has_any(query, modes);
}

bool cost_has_replicates(const Workspace *workspace, const Query *query)
{
    size_t traces = 0;
    bool picks = query_has(query, &OPTION_SUBJECT) || query_has(query, &OPTION_BASELINE) ||
                 query_has(query, &OPTION_TRACED_CASE);
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        traces += input_has_trace(workspace->inputs.items[i]);
        picks |= workspace->inputs.items[i]->is_base;
    }
    return MIN(traces, workspace->arguments.count) >= FEWEST_REPLICATES && !picks && is_flat(query);
}

static void free_state(void *pointer)
{
    EstimateState *state = pointer;
    estimate_free(&state->estimate);
    ARRAY_FREE(state->named);
    free(state->shares);
}

static bool read_rules(const Query *query, EstimateRules *rules, Error *error)
{
    EstimateRules usual = ESTIMATE_DEFAULT_RULES;
    *rules = (EstimateRules){query_number(query, &OPTION_MIN_SHARE, usual.min_share),
                             query_number(query, &OPTION_MAX_UNRESOLVED, usual.max_unresolved)};
    if (rules->min_share > 1 || rules->max_unresolved > 1)
        return error_set(error, "--min-share and --max-unresolved take a percentage up to 100");
    if (query_number(query, &OPTION_FROM, 0) > query_number(query, &OPTION_TO, INFINITY))
        return error_set(error, "--from is later than --to; swap them");
    if (query_has(query, &OPTION_TRACED_CASE))
        return error_set(error, "--benchmark picks one trace; name the replicates' traces, and "
                                "give --interval " MEASURED_INTERVAL);
    return is_flat(query) ||
           error_set(error, "an estimate over replicates is a list of its own; leave out the "
                            "options that ask for a tree, for threads, processes or waits");
}

static bool add_replicate(Page *page, const Input *input, const Charging *charging, Error *error)
{
    Estimate *estimate = &((EstimateState *)page->state)->estimate;
    ScopeRequest request = input_scope_request(&page->query, input);
    size_t before = estimate->replicates.count;
    if (!estimate_add(estimate, input, &request, charging, error))
        return false;
    if (estimate->replicates.count > before)
        page_show_input(page, input, false);
    else
        page_warn(page, "cost.repeated",
                  "%s holds the same samples as an earlier trace; it counts once", input->name);
    return true;
}

/* The traces that --subject names, or else all but the baselines. */
static bool add_replicates(Page *page, const Charging *charging, Error *error)
{
    const Workspace *workspace = page->workspace;
    InputList replicates = {0};
    InputList bases = {0};
    bool ok = inputs_choose_replicates(workspace, &page->query, input_has_trace, &replicates,
                                       &bases, error);
    for (size_t i = 0; ok && i < replicates.count; i++)
        ok = add_replicate(page, replicates.items[i], charging, error);
    for (size_t i = 0; i < bases.count; i++)
        page_warn(page, "cost.base-unused", "%s is a baseline, so it is left out of the estimate",
                  bases.items[i]->name);
    ARRAY_FREE(replicates);
    ARRAY_FREE(bases);
    return ok;
}

static void warn_of_samplers(Page *page, const Estimate *estimate)
{
    size_t by_kind[MEASURE_KIND_COUNT] = {0};
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        const Replicate *replicate = &estimate->replicates.items[i];
        by_kind[replicate->measure->kind]++;
        if (replicate->fault)
            page_warn(page, "cost.invalid-replicate", "%s: %s", replicate->input->name,
                      replicate->fault);
    }
    if (by_kind[MEASURE_THREAD_TIME])
        page_warn(
            page, "cost.safe-point-bias",
            ".NET's sampler stops threads only at safe points, which shifts self time between "
            "methods the same way in every trace; confirm with `clrlens collect`, perf or ETW");
    if (by_kind[MEASURE_THREAD_TIME] && by_kind[MEASURE_CPU])
        page_warn(page, "cost.samplers-differ",
                  "some traces measure CPU time and others thread time; record all alike");
}

static void judge_named(Page *page, EstimateState *state)
{
    const Estimate *estimate = &state->estimate;
    if (state->named.count > 1)
        page_warn(page, "cost.several-centers",
                  "'%s' matches %zu names, which are added up; give a full name to pick one",
                  state->pattern, state->named.count);
    for (size_t i = 0; i < state->named.count; i++)
        if (estimate->centers.items[state->named.items[i]].merges)
            page_warn(page, "cost.overloads",
                      "%s stands for several symbols that differ only in their hashes, which are "
                      "added up; MethodMap.tsv beside the symbols tells overloads apart",
                      estimate->centers.items[state->named.items[i]].center.name);
    ARRAY_PUSH(page->verdicts, estimate_gate_center(estimate, state->pattern, state->named,
                                                    &state->rules, &page->arena));
}

static size_t count_supported(const EstimateState *state)
{
    size_t count = 0;
    for (size_t id = 0; id < state->estimate.centers.count; id++)
        count += estimate_judge(&state->estimate, &state->shares[id], &state->rules, NULL) ==
                 STATUS_PASS;
    return count;
}

static void summarise(Page *page, const EstimateState *state)
{
    const ShareEstimate *share = &state->share;
    bool named = state->named.count > 0;
    size_t supported = count_supported(state);
    page_add_fact(page, "center", cell_text(state->pattern));
    page_add_fact(page, "center_share", cell_of(CELL_SHARE, named ? share->mean : NAN));
    page_add_fact(page, "center_low", cell_of(CELL_SHARE, named ? share->low : NAN));
    page_add_fact(page, "center_high", cell_of(CELL_SHARE, named ? share->high : NAN));
    page_add_fact(page, "unresolved_share", cell_of(CELL_SHARE, share->unresolved));
    page_add_fact(page, "worst_unresolved_share", cell_of(CELL_SHARE, share->worst_unresolved));
    page_add_fact(page, "replicates", cell_count(share->replicates));
    page_add_fact(page, "min_share", cell_of(CELL_SHARE, state->rules.min_share));
    page_add_fact(page, "max_unresolved", cell_of(CELL_SHARE, state->rules.max_unresolved));
    page_add_fact(page, "supported_centers", cell_count(supported));

    page->subtitle = arena_printf(&page->arena, "self shares over %s",
                                  show_counted((double)share->replicates, "trace").text);
    Lines *lines = &page->headline;
    lines_add_fact(lines, "Result", "%s clearly above %s of the samples",
                   show_counted((double)supported, "row").text,
                   show_limit(state->rules.min_share).text);
    if (share->replicates < FEWEST_REPLICATES)
        lines_extend(lines, TONE_DOUBT, "; at least %d traces are needed", FEWEST_REPLICATES);
    else if (!estimate_has_few_unknowns(share, &state->rules))
        lines_extend(lines, TONE_DOUBT, "; over %s have no name",
                     show_limit(state->rules.max_unresolved).text);
    lines_add_fact(lines, "100% is",
                   "the samples of one trace; Low and High are one-sided 95%% bounds");
    if (share->replicates)
        lines_add_fact(
            lines, "Unknown", "%s of the samples (%s in the worst trace); High includes them",
            show_share(share->unresolved).text, show_share(share->worst_unresolved).text);
}

bool cost_build_estimate(Page *page, const Charging *charging, Error *error)
{
    EstimateState *state = page_new_state(page, sizeof *state, free_state);
    Estimate *estimate = &state->estimate;
    if (!read_rules(&page->query, &state->rules, error) || !add_replicates(page, charging, error))
        return false;
    page->lacks_input = !estimate->replicates.count;
    page->empty = page->lacks_input ? COST_LACKS_TRACE : "No sampled method matches.";
    if (page->lacks_input)
        return true;
    state->shares = xcalloc(estimate->centers.count, sizeof *state->shares);
    for (CenterId id = 0; id < estimate->centers.count; id++)
        state->shares[id] = estimate_share(estimate, &id, 1);
    state->pattern = query_text(&page->query, &OPTION_CENTER);
    if (state->pattern)
        state->named = estimate_match(estimate, state->pattern);
    state->share = estimate_share(estimate, state->named.items, state->named.count);
    warn_of_samplers(page, estimate);
    if (state->pattern)
        judge_named(page, state);
    summarise(page, state);
    cost_list_estimates(page);
    return true;
}
