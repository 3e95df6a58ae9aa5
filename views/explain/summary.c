/* What the page says above its rows, to scripts, and to the overview. */
#include <math.h>

#include "model/bench/traces.h"
#include "views/explain/state.h"

enum { ROWS_IN_OVERVIEW = 5 };

/* Of several comparisons, the worst. */
static ChangeDirection direction_of_all(const ExplainState *state)
{
    static const int precedence[] = {[DIRECTION_SAME] = 0,
                                     [DIRECTION_FASTER] = 1,
                                     [DIRECTION_UNKNOWN] = 2,
                                     [DIRECTION_SLOWER] = 3};
    ChangeDirection worst = DIRECTION_SAME;
    for (size_t i = 0; i < state->comparisons.count; i++) {
        ChangeDirection direction = comparison_direction(state->comparisons.items[i]);
        worst = precedence[direction] > precedence[worst] ? direction : worst;
    }
    return worst;
}

static void add_side_facts(Page *page, const Explanation *explanation, int side)
{
    static const char *const keys[SIDE_COUNT][4] = {
        [SIDE_BASE] = {"base_replicates", "base_ns", "base_p50_ms", "base_p99_ms"},
        [SIDE_SUBJECT] = {"replicates", "ns", "p50_ms", "p99_ms"}};
    const Work *work = explanation ? &explanation->table.work : NULL;
    page_add_fact(page, keys[side][0], work ? cell_count(work->sides[side].runs) : UNKNOWN_CELL);
    page_add_fact(
        page, keys[side][1],
        cell_of(CELL_NS, work && work->unit != PER_SAMPLE ? explanation->rules.wholes[side] : NAN));
    page_add_fact(page, keys[side][2],
                  cell_of(CELL_MS, work ? work->sides[side].p50 / NS_PER_MS : NAN));
    page_add_fact(page, keys[side][3],
                  cell_of(CELL_MS, work ? work->sides[side].p99 / NS_PER_MS : NAN));
}

static void add_facts(Page *page, const ExplainState *state, size_t changed)
{
    static const char *const bases[] = {[PER_OPERATION] = "time_per_operation",
                                        [PER_REQUEST] = "time_per_request",
                                        [PER_INTERVAL] = "time_per_interval",
                                        [PER_RUN] = "whole_run",
                                        [PER_SECOND] = "rates",
                                        [PER_SAMPLE] = "shares"};
    const Comparison *only = state->comparisons.count == 1 ? state->comparisons.items[0] : NULL;
    const Explanation *explanation = only && only->explanation.has_work ? &only->explanation : NULL;
    page_add_fact(page, "comparisons", cell_count(state->comparisons.count));
    page_add_fact(page, "changed", cell_count(changed));
    page_add_fact(page, "direction", cell_text(direction_name(direction_of_all(state))));
    page_add_fact(page, "total_points",
                  cell_of(CELL_SHARE, only ? comparison_ratio(only) - 1 : NAN));
    page_add_fact(page, "remainder", cell_of(CELL_SHARE, only ? comparison_remainder(only) : NAN));
    page_add_fact(page, "basis",
                  cell_text(explanation ? bases[explanation->table.work.unit] : NULL));
    add_side_facts(page, explanation, SIDE_SUBJECT);
    add_side_facts(page, explanation, SIDE_BASE);
    page_add_fact(page, "noise", cell_of(CELL_NUMBER, explanation ? explanation->noise : NAN));
}

static void add_findings(Page *page, const ExplainState *state)
{
    Text text = {0};
    for (size_t i = 0; i < MIN(state->rows.count, (size_t)ROWS_IN_OVERVIEW); i++) {
        const ExplainRow *row = &state->rows.items[i];
        text_clear(&text);
        if (state->comparisons.count > 1)
            text_printf(&text, "%s: ", row->comparison->short_name);
        explain_add_sentence(row, &text);
        Finding *finding = page_add_finding(page, row->change->sign > 0 ? TONE_BAD : TONE_GOOD,
                                            "%s", text_str(&text));
        finding->select = row->identity;
        finding->remedy = explain_remedy(row);
        finding->cause = why_name(why_of(row->change->ground));
    }
    text_free(&text);
}

static const char *name_side(Page *page, bool as_base)
{
    const Workspace *workspace = page->workspace;
    const Input *first = NULL;
    const char *folder = NULL;
    size_t count = 0;
    size_t arguments = 0;
    for (size_t i = 0; i < page->inputs.count; i++)
        if (page->inputs.items[i].as_base == as_base && count++ == 0)
            first = page->inputs.items[i].input;
    for (size_t i = 0; i < workspace->arguments.count; i++)
        if (workspace->arguments.items[i].is_base == as_base && arguments++ == 0)
            folder = workspace->arguments.items[i].path;
    return arena_strdup(&page->arena, count == 1       ? input_distinct_name(workspace, first)
                                      : arguments == 1 ? folder
                                                       : show_counted((double)count, "file").text);
}

static void tell_of_near_misses(Page *page, const Explanation *explanation, const char *id,
                                const MethodChanges *changes, const char *why)
{
    const Work *work = &explanation->table.work;
    for (size_t i = 0; i < MIN(changes->count, 2U); i++) {
        const MethodChange *change = &changes->items[i];
        Slice name = explain_short_name(table_method(&explanation->table, change->method));
        page_warn(page, id, "%.*s (%s) went from %s to %s%s, but %s", (int)name.len, name.data,
                  explain_kind_words(change->spent),
                  explain_show_amount(work, change->amounts[SIDE_BASE]).text,
                  explain_show_amount(work, change->amounts[SIDE_SUBJECT]).text,
                  explain_unit_words(work), why);
    }
}

/* Whether the side ran the user's code unoptimised, and the other did not. */
static bool is_debug_build(const CandidateTable *candidates, int side)
{
    double unoptimised = 0;
    double all = 0;
    for (const CandidateMethod *one = candidates->list.items; one < ARRAY_END(candidates->list);
         one++) {
        if (!one->is_own || !one->sides[side].exists || !one->sides[!side].exists)
            continue;
        all++;
        unoptimised +=
            one->sides[side].best_kind == CODE_MINOPT && one->sides[!side].best_kind != CODE_MINOPT;
    }
    return all > 2 && 2 * unoptimised > all;
}

static void doubt_explanation(Page *page, const ExplainState *state, const Explanation *explanation)
{
    const Work *work = &explanation->table.work;
    tell_of_near_misses(page, explanation, "explain.same-build", &explanation->changes.withheld,
                        "both traces ran the same build and command, so a busy machine may be the "
                        "cause; record two or more traces of each");
    if (!explanation->changes.rows.count)
        tell_of_near_misses(page, explanation, "explain.uneven", &explanation->changes.unsure,
                            "that varies too much within the traces to rule out chance; record for "
                            "longer, or more traces");
    if (explanation->warm_up != 0)
        page_warn(page, "explain.warm-up",
                  "%s was less warmed up: it spent %s more%s in the JIT and in unoptimised code; "
                  "let both warm up, then record",
                  state->side_names[explanation->warm_up > 0 ? SIDE_SUBJECT : SIDE_BASE],
                  explain_show_amount(work, fabs(explanation->warm_up)).text,
                  explain_unit_words(work));
    if (explanation->lost_r2r != 0)
        page_warn(page, "explain.lost-r2r",
                  "%s spent %s%s jitting methods that had R2R code in the other trace; `clrlens "
                  "coverage` says why they had none",
                  state->side_names[explanation->lost_r2r > 0 ? SIDE_SUBJECT : SIDE_BASE],
                  explain_show_amount(work, fabs(explanation->lost_r2r)).text,
                  explain_unit_words(work));
    for (int side = 0; side < SIDE_COUNT; side++)
        if (is_debug_build(&explanation->table.candidates, side))
            page_warn(page, "explain.debug-build",
                      "only %s ran your code unoptimised, as a Debug build does; compare two "
                      "Release builds",
                      state->side_names[side]);
    if (work->serves[SIDE_BASE] != work->serves[SIDE_SUBJECT])
        page_warn(page, "explain.no-requests",
                  "only %s shows requests; the other process hung, had no load, or was recorded "
                  "without them, and `clrlens requests` on it says which",
                  state->side_names[work->serves[SIDE_SUBJECT] ? SIDE_SUBJECT : SIDE_BASE]);
    if (work->lone_route)
        page_warn(page, "explain.routes-differ",
                  "only one trace served %s, so that route is left out; give both the same load",
                  work->lone_route);
}

static void doubt_comparisons(Page *page, const ExplainState *state)
{
    enum { FEW_SAMPLES = 200 };
    const Comparison *untraced = NULL;
    const Comparison *thin = NULL;
    for (size_t i = state->comparisons.count; i-- > 0;) {
        const Comparison *comparison = state->comparisons.items[i];
        const double *counts = comparison->explanation.table.samples;
        if (!comparison->is_traced && (comparison_has_changed(comparison) || !untraced))
            untraced = comparison;
        else if (comparison->is_traced &&
                 fmin(counts[SIDE_BASE], counts[SIDE_SUBJECT]) < FEW_SAMPLES)
            thin = comparison;
    }
    if (untraced)
        page_warn(page, "explain.untraced",
                  "%s was not traced in both builds, so no method can be named; %s",
                  untraced->short_name, HOW_TO_TRACE_BENCHMARKS);
    if (thin)
        page_warn(page, "explain.few-samples",
                  "%s has under %d CPU samples for one build, so only a large change in CPU time "
                  "can show; record for longer",
                  *thin->name ? thin->short_name : "the comparison", FEW_SAMPLES);
}

void explain_summarise(Page *page, ExplainState *state)
{
    const char **names = state->side_names;
    for (int side = 0; side < SIDE_COUNT; side++)
        names[side] = name_side(page, side == SIDE_BASE);
    page->subtitle =
        arena_printf(&page->arena, "%s  against  %s", names[SIDE_SUBJECT], names[SIDE_BASE]);
    size_t changed = 0;
    for (size_t i = 0; i < state->comparisons.count; i++) {
        changed += comparison_has_changed(state->comparisons.items[i]);
        doubt_explanation(page, state, &state->comparisons.items[i]->explanation);
    }
    explain_write_headline(page, state);
    page->empty = state->rows.count ? "No method matches."
                  : changed         ? "No method accounts for the change beyond noise."
                                    : "No method changed beyond noise.";
    doubt_comparisons(page, state);
    add_facts(page, state, changed);
    add_findings(page, state);
}
