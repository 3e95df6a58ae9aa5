#include "views/explain/view.h"

#include "views/bench/view.h"
#include "views/explain/state.h"

static const Option require_cause = {"require-cause",
                                     VALUE_CHOICE,
                                     "CAUSE",
                                     "gate: the first row has this cause",
                                     .choices = "tier|profile|work|new",
                                     .gate = true};

static void free_state(void *pointer)
{
    ExplainState *state = pointer;
    for (size_t i = 0; i < state->contests.count; i++)
        explanation_free(&state->contests.items[i]->explanation);
    ARRAY_FREE(state->contests);
    ARRAY_FREE(state->rows);
}

static bool build(Page *page, Error *error)
{
    ExplainState *state = page_new_state(page, sizeof *state, free_state);
    if (!explain_find_contests(page, state, error))
        return false;
    if (!state->contests.count) {
        page->lacks_input = true;
        page->empty =
            query_has(&page->query, &OPTION_EXPLAIN_BENCHMARK)
                ? "No benchmark on both sides matches --benchmark; `clrlens bench` lists them."
                : "There is nothing to compare. Give sampled traces of one program, or "
                  "BenchmarkDotNet's artifacts, on both sides: clrlens explain NEW --base OLD. In "
                  "the explorer, press b on an input of the overview.";
        return true;
    }
    Contest *first = state->contests.items[0];
    if (state->contests.count == 1 && !first->benchmark)
        first->name = first->short_name = "";
    explain_list_rows(page, state);
    explain_summarise(page, state);
    const char *cause = query_text(&page->query, &require_cause);
    if (cause)
        ARRAY_PUSH(page->verdicts, explain_judge_cause(page, state, cause));
    return true;
}

static const Option *const options[] = {
    &require_cause,
    &OPTION_EXPLAIN_BENCHMARK,
    &OPTION_FILTER,
    &OPTION_BENCH_THRESHOLD,
    &OPTION_BENCH_LAUNCH_NOISE,
    &OPTION_ASSEMBLIES,
    &OPTION_OLD_ASSEMBLIES,
    SCOPE_OPTIONS,
    &OPTION_PLATFORM,
    &OPTION_SUBJECT,
    &OPTION_BASELINE,
    NULL,
};

static const ViewKey keys[] = {
    {'t', KEY_ACTS, .hint = "tree", .help = "the method in the cost tree of both sides",
     .act = explain_open_tree, .drills = true},
    {0},
};

const View explain_view = {
    .command = "explain",
    .title = "Explain",
    .arguments = "PATH... --base PATH",
    .purpose = "which methods account for a change, and why",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .build = build,
};
