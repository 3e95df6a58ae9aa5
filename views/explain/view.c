#include "views/explain/view.h"

#include "model/explain/gate.h"
#include "views/bench/view.h"
#include "views/explain/state.h"

static const Option require_cause = {
    "require-cause",        VALUE_CHOICE, "CAUSE", "gate: the top method has this cause",
    .choices = WHY_CHOICES, .gate = true};

static void run_gate(Page *page, const ExplainState *state, const char *cause)
{
    const Input **inputs = arena_alloc(&page->arena, page->inputs.count * sizeof *inputs);
    for (size_t i = 0; i < page->inputs.count; i++)
        inputs[i] = page->inputs.items[i].input;
    CauseEvidence evidence = {{inputs, page->inputs.count},
                              &state->comparisons,
                              query_has(&page->query, &OPTION_FILTER),
                              .has_rows = state->rows.count > 0};
    RowIds rows = {0};
    Text sentence = {0};
    page_children(page, ROOT_ROW, &rows);
    if (rows.count) {
        const ExplainRow *first = &state->rows.items[rows.items[0]];
        explain_add_sentence(first, &sentence);
        evidence.explanation = &first->comparison->explanation;
        evidence.row = first->change;
        evidence.sentence = text_str(&sentence);
    }
    ARRAY_PUSH(page->verdicts, explain_gate_cause(&evidence, cause, &page->arena));
    text_free(&sentence);
    ARRAY_FREE(rows);
}

static bool build(Page *page, Error *error)
{
    ExplainState *state = explain_compute(page, error);
    if (!state)
        return false;
    if (!state->comparisons.count) {
        page->lacks_input = true;
        page->empty =
            query_has(&page->query, &OPTION_EXPLAIN_BENCHMARK)
                ? "No benchmark that both builds have matches --benchmark; `clrlens bench` lists "
                  "them."
                : "There is nothing to compare. Give two sampled traces of one program, or two "
                  "folders of BenchmarkDotNet's artifacts: clrlens explain NEW --base OLD. In "
                  "the explorer, press b on an input of the overview.";
        return true;
    }
    explain_list_rows(page, state);
    explain_summarise(page, state);
    const char *cause = query_text(&page->query, &require_cause);
    if (cause)
        run_gate(page, state, cause);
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
    {MEANS_TREE, KEY_ACTS, .hinted = true,
     .help = "the method in the call tree, compared with the baseline", .act = explain_open_tree,
     .drills = true},
    {MEANS_SOURCE, KEY_ACTS, .hinted = true,
     .help = "the method's lines, by the kind of time that changed", .act = explain_open_lines,
     .drills = true},
    {0},
};

const View explain_view = {
    .command = "explain",
    .title = "Explain",
    .arguments = "PATH... --base PATH",
    .purpose = "how much slower or faster, in which methods, and why",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .build = build,
};
