#include "views/cse/view.h"

#include <string.h>

#include "model/core/pattern.h"
#include "views/cse/state.h"
#include "views/method/options.h"
#include "views/page/inputs.h"
#include "views/page/page_inputs.h"

static bool has_journal(const Input *input)
{
    return input->cse && !input->cse->from_table;
}

/* An archive of a results folder holds the journal, and the table that was made from it. */
static InputTest test_for(const Workspace *workspace)
{
    const Input *journal = NULL;
    for (size_t i = 0; i < workspace->inputs.count && !journal; i++)
        journal = has_journal(workspace->inputs.items[i]) ? workspace->inputs.items[i] : NULL;
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        if (input_has_search(input) && (!journal || strcmp(input->path, journal->path) != 0))
            return input_has_search;
    }
    return has_journal;
}

void cse_summarise(const Input *input, Text *out)
{
    size_t timed = 0;
    for (size_t i = 0; i < input->cse->benchmarks.count; i++)
        timed += cse_count(input->cse->benchmarks.items[i], CSE_DONE);
    text_printf(out, "%s, %s timed",
                show_counted((double)input->cse->benchmarks.count, "benchmark").text,
                show_counted((double)timed, "mask").text);
}

static const CseBenchmark *exactly_named(const CseResults *results, const char *name)
{
    for (size_t i = 0; name && i < results->benchmarks.count; i++)
        if (strcmp(results->benchmarks.items[i]->name, name) == 0)
            return results->benchmarks.items[i];
    return NULL;
}

static bool is_chosen(const CseBenchmark *benchmark, const char *name, const CseBenchmark *exact)
{
    return exact ? benchmark == exact : !name || pattern_matches(name, slice_of(benchmark->name));
}

const CseBenchmark *cse_benchmark_named(const CseResults *results, const char *name, Error *error)
{
    const CseBenchmark *exact = exactly_named(results, name);
    const CseBenchmark *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        if (is_chosen(results->benchmarks.items[i], name, exact)) {
            found = results->benchmarks.items[i];
            count++;
        }
    }
    if (count != 1)
        error_set(error, "%zu benchmarks match; name one with --benchmark", count);
    return count == 1 ? found : NULL;
}

static void free_state(void *pointer)
{
    CseViewState *state = pointer;
    text_free(&state->before);
    text_free(&state->after);
    ARRAY_FREE(state->diff);
    arena_free(&state->arena);
}

static void compute(Page *page, const CseResults *results)
{
    CseViewState *state = page_new_state(page, sizeof *state, free_state);
    const char *name = query_text(&page->query, &OPTION_CSE_BENCHMARK);
    const CseBenchmark *exact = exactly_named(results, name);
    state->results = results;
    state->searches = arena_alloc(&page->arena, (results->benchmarks.count + 1) * sizeof(Searched));
    for (size_t i = 0; i < results->benchmarks.count; i++) {
        const CseBenchmark *benchmark = results->benchmarks.items[i];
        if (!is_chosen(benchmark, name, exact))
            continue;
        Searched *search = &state->searches[state->count++];
        search->benchmark = benchmark;
        search->standing = cse_standing(results, benchmark, &page->arena);
        search->figures = cse_row_figures(benchmark, &page->arena);
        search->changes = arena_alloc(&page->arena, CSE_MOST_BITS * sizeof(CseCodeChange *));
        cse_effects(benchmark, search->effects);
    }
}

static bool build(Page *page, Error *error)
{
    Sides sides;
    if (!page_choose_sides(page, test_for(page->workspace),
                           "No CSE search is loaded. Run one with `clrlens experiment PLAN -o DIR` "
                           "and open DIR, or open a results.csv.",
                           &sides, error))
        return false;
    if (!sides.subject)
        return true;
    compute(page, sides.subject->cse);
    Query *query = &page->query;
    size_t count = cse_state(page)->count;
    const char *diff = query_text(query, &OPTION_CSE_DIFF);
    if (query->on_screen && count > 1 && !diff && !query_has(query, &OPTION_CSE_SHOW))
        query_set(query, &OPTION_CSE_SHOW, "benchmarks");
    cse_summarise_page(page);
    page->empty = !count && query_has(query, &OPTION_CSE_BENCHMARK) ? "No benchmark matches."
                  : query_has(query, &OPTION_FILTER)                ? "No row matches."
                  : sides.subject->cse->live                        ? "No mask has been tried yet."
                                                                    : "No mask was tried.";
    if (diff)
        return cse_show_diff(page, diff, error);
    if (query_is(query, &OPTION_CSE_SHOW, "benchmarks"))
        cse_show_benchmarks(page);
    else if (query_is(query, &OPTION_CSE_SHOW, "effects"))
        cse_show_effects(page);
    else
        cse_show_experiments(page, query_is(query, &OPTION_CSE_SHOW, "tree"));
    return true;
}

CseSelection cse_selection(const Page *page, RowId row)
{
    const CseViewState *state = page && page->view == &cse_view ? cse_state(page) : NULL;
    if (!state)
        return (CseSelection){0};
    CseSelection selection = {.results = state->results};
    if (row != ROOT_ROW || state->count == 1)
        selection.benchmark = cse_search_at(page, row == ROOT_ROW ? 0 : row)->benchmark;
    if (row != ROOT_ROW && page_column(page, "state"))
        selection.mask = selection.benchmark->experiments.items[cse_index_at(row)].mask;
    return selection;
}

/* Goes to a list of the selected benchmark, or from it back to the experiments. */
static bool toggle(const Page *page, RowId row, Jump *jump, const char *list)
{
    const CseBenchmark *benchmark = cse_selection(page, row).benchmark;
    if (benchmark && cse_state(page)->count > 1)
        query_set(&jump->query, &OPTION_CSE_BENCHMARK, benchmark->name);
    query_unset(&jump->query, &OPTION_CSE_DIFF);
    options_forget_order(&jump->query);
    query_unset(&jump->query, &OPTION_CSE_SHOW);
    if (!query_is(&page->query, &OPTION_CSE_SHOW, list))
        query_set(&jump->query, &OPTION_CSE_SHOW, list);
    return true;
}

static bool toggle_tree(const Page *page, RowId row, Jump *jump, Text *message)
{
    return toggle(page, row, jump, "tree");
}

static bool toggle_effects(const Page *page, RowId row, Jump *jump, Text *message)
{
    return toggle(page, row, jump, "effects");
}

static const Option *const options[] = {
    &OPTION_REQUIRE_WIN, &OPTION_REQUIRE_FINISHED, &OPTION_CSE_BENCHMARK, &OPTION_CSE_SHOW,
    &OPTION_CSE_DIFF,    &OPTION_FILTER,           &OPTION_SUBJECT,       NULL};

static bool open_method(const Page *page, RowId row, Jump *jump, Text *message)
{
    const CseBenchmark *benchmark = cse_selection(page, row).benchmark;
    if (benchmark && benchmark->method)
        return method_jump(jump, benchmark->method);
    text_add(message, "No method is known for this row.");
    return false;
}

static const ViewKey keys[] = {
    {MEANS_METHOD, KEY_ACTS, .help = "the page of the method that was varied", .act = open_method,
     .drills = true},
    {MEANS_TREE, KEY_ACTS, .hinted = true,
     .help = "which mask led to which, as a tree; again for the list", .act = toggle_tree,
     .drills = true},
    {MEANS_SOURCE, KEY_ACTS, .hinted = true,
     .help = "each CSE with its source line, instructions and effect; again for the masks",
     .act = toggle_effects, .drills = true},
    {0},
};

const View cse_view = {
    .command = "cse",
    .title = "CSE",
    .digit = '6',
    .arguments = "DIR|CSV",
    .purpose = "which set of CSEs makes a hot method fastest",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .suits = input_has_search,
    .build = build,
};
