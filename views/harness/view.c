#include "views/harness/view.h"

#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "views/coverage/view.h"
#include "views/harness/state.h"
#include "views/page/page_inputs.h"

static bool has_results(const Input *input)
{
    return input->harness != NULL;
}

static bool is_offered(const Workspace *workspace)
{
    return inputs_any(workspace, has_results);
}

void harness_summarise(const Input *input, Text *out)
{
    const HarnessResults *results = input->harness;
    size_t launches = 0;
    for (size_t i = 0; i < results->launches.count; i++)
        launches += results->launches.items[i].purpose != LAUNCH_BUILD;
    text_printf(out, "%zu modes, %s", results->plan.mode_count,
                show_counted((double)launches, "launch").text);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return harness_state(page)->modes[row].mode->name;
}

static bool open_coverage(const Page *page, RowId row, Jump *jump, Text *message)
{
    const ModeFigures *figures = row == ROOT_ROW ? NULL : &harness_state(page)->modes[row];
    if (!figures || !figures->trace)
        return false;
    jump_to(jump, coverage_view.command, NULL);
    query_set(&jump->query, &OPTION_SUBJECT, figures->trace->name);
    query_unset(&jump->query, &OPTION_PLATFORM);
    if (figures->mode->platform)
        query_set(&jump->query, &OPTION_PLATFORM, figures->mode->platform);
    return true;
}

static void compute(Page *page, const Input *input, HarnessState *state)
{
    const HarnessPlan *plan = &input->harness->plan;
    state->results = input->harness;
    state->modes = arena_alloc(&page->arena, plan->mode_count * sizeof *state->modes);
    state->against_baseline = arena_alloc(&page->arena, plan->mode_count * sizeof(BenchJudgement));
    for (size_t i = 0; i < plan->mode_count; i++) {
        const Input *trace = mode_trace(page->workspace, input, &plan->modes[i]);
        state->modes[i] = mode_figures(input->harness, &plan->modes[i], trace, &page->arena);
        if (trace)
            ARRAY_PUSH(page->inputs, (PageInput){trace, false});
    }
    const ModeFigures *baseline = figures_of(plan, state->modes, plan->baseline);
    for (size_t i = 0; i < plan->mode_count; i++) {
        state->against_baseline[i] = (BenchJudgement){.ratio = NAN, .low = NAN, .high = NAN};
        if (&state->modes[i] != baseline)
            harness_compare(plan, &state->modes[i], baseline, &state->against_baseline[i]);
    }
}

/* Of all working samples, named or not, as in the Coverage pane. */
static Cell r2r_sample_share(const ModeFigures *figures)
{
    Coverage coverage;
    CoverageTotals totals;
    Error unused;
    if (!mode_coverage(figures->mode, figures->trace, NULL, &coverage, &totals, &unused))
        return UNKNOWN_CELL;
    Cell share = cell_share(totals.self_by_kind[CODE_R2R], coverage.work);
    coverage_free(&coverage);
    return share;
}

static void summarise_coverage(Page *page, const ModeFigures *candidate)
{
    const CoverageTotals *totals = &candidate->totals;
    Cell share = harness_r2r_share(candidate);
    bool known = share.type != CELL_UNKNOWN;
    page_add_fact(page, "r2r_method_share", share);
    page_add_fact(page, "r2r_sample_share", known ? r2r_sample_share(candidate) : UNKNOWN_CELL);
    page_add_fact(page, "upgraded_methods",
                  known ? cell_count(totals->upgraded_methods) : UNKNOWN_CELL);
    page_add_fact(page, "tracing_overhead", cell_of(CELL_NUMBER, candidate->overhead));
    if (!known)
        return;
    const char *name = candidate->mode->name;
    if (totals->aot_methods)
        lines_add_fact(&page->headline, "Code",
                       "%s interpreted at most %s, and ran the rest as AOT code", name,
                       show_counted((double)totals->interpreted_methods, "method").text);
    else
        lines_add_fact(&page->headline, "Code", "%s had R2R code for %s of its %s", name,
                       show_share(share.number).text,
                       show_counted((double)totals->methods, "method").text);
    if (totals->upgraded_methods)
        lines_extend(&page->headline, TONE_PLAIN, "; %s began in the interpreter",
                     show_count((double)totals->upgraded_methods).text);
}

static void summarise(Page *page, const HarnessState *state)
{
    const HarnessPlan *plan = &state->results->plan;
    const ModeFigures *candidate = figures_of(plan, state->modes, plan->candidate);
    const BenchJudgement *found = &state->against_baseline[candidate - state->modes];
    page->subtitle = plan->name;
    page_add_fact(page, "name", cell_text(plan->name));
    page_add_fact(page, "baseline", cell_text(plan->baseline->name));
    page_add_fact(page, "candidate", cell_text(plan->candidate->name));
    page_add_fact(page, "finished", cell_flag(state->results->finished));
    page_add_fact(page, "ratio", cell_of(CELL_NUMBER, found->ratio));
    page_add_fact(page, "ratio_low", cell_of(CELL_NUMBER, found->low));
    page_add_fact(page, "ratio_high", cell_of(CELL_NUMBER, found->high));
    lines_add_fact(&page->headline, "Compared", "%s with the baseline %s, in %s each",
                   plan->candidate->name, plan->baseline->name,
                   show_counted((double)plan->launches, "launch").text);
    summarise_coverage(page, candidate);
    Status status = verdicts_status(&page->verdicts);
    const Verdict *deciding = page->verdicts.items;
    while (deciding->status != status)
        deciding++;
    Tone tone = page_status_tone(status);
    const char *candidate_name = plan->candidate->name;
    if (status == STATUS_PASS)
        page_add_finding(page, tone, "%s is faster than %s, with the same results", candidate_name,
                         plan->baseline->name)
            ->select = candidate_name;
    else
        page_add_finding(page, tone, "The %s verdict %s: %s", strchr(deciding->id, '.') + 1,
                         status == STATUS_FAIL ? "fails" : "is inconclusive", deciding->reason)
            ->select = candidate_name;
}

static Slice last_line(const char *output)
{
    Slice text = slice_of(output ? output : "");
    while (slice_ends(text, "\n") || slice_ends(text, "\r"))
        text.len--;
    size_t end = slice_find_last(text, '\n');
    return slice_trim(end < text.len ? slice_from(text, end + 1) : text);
}

static void warn_of_mode(Page *page, const ModeFigures *figures)
{
    enum { QUOTED = 300 };
    const HarnessLaunch *failure = figures->failure;
    if (failure) {
        Slice said = slice_until(last_line(failure->output), QUOTED);
        page_warn(page, "harness.launch-failed", "mode %s had %s: a %s %s%s%.*s",
                  figures->mode->name, show_counted((double)figures->failures, "failure").text,
                  launch_noun(failure), failure->problem, said.len ? "; its last line: " : "",
                  (int)said.len, said.data);
    }
    if (!effect_counts(figures->effect) && figures->effect.kind != EFFECT_FAILED)
        page_warn(page,
                  figures->effect.kind == EFFECT_UNAVAILABLE ? "harness.unavailable"
                                                             : "harness.unconfirmed",
                  "mode %s is %s: %s", figures->mode->name, effect_name(figures->effect.kind),
                  figures->effect.reason);
    if (2 * figures->warming_launches > figures->timed.count)
        page_warn(page, "harness.not-steady",
                  "mode %s: %zu of %zu launches were still getting faster while they were timed; "
                  "let the workload warm up for longer",
                  figures->mode->name, figures->warming_launches, figures->timed.count);
}

static void run_gates(Page *page, const HarnessState *state)
{
    const HarnessResults *results = state->results;
    ARRAY_PUSH(page->verdicts, harness_gate_correctness(results, state->modes, &page->arena));
    ARRAY_PUSH(page->verdicts, harness_gate_throughput(results, state->modes, &page->arena));
    Verdict coverage = harness_gate_coverage(results, state->modes, &page->arena);
    if (coverage.status != STATUS_NONE)
        ARRAY_PUSH(page->verdicts, coverage);
    else if (results->plan.candidate->kind != MODE_AOT)
        page_warn(page, "harness.no-hot-path",
                  "the plan names no \"hot_path\", so nothing shows that the hot methods ran as "
                  "R2R code; add it if that matters");
}

static bool build(Page *page, Error *error)
{
    static const RowSource rows = {.identity = identity, .detail = harness_detail};
    Sides sides;
    if (!page_choose_sides(page, has_results,
                           "No harness results are loaded. Make some with `clrlens harness PLAN -o "
                           "DIR`, and open DIR.",
                           &sides, error))
        return false;
    if (!sides.subject)
        return true;
    HarnessState *state = page_new_state(page, sizeof *state, NULL);
    compute(page, sides.subject, state);
    run_gates(page, state);
    summarise(page, state);
    for (size_t i = 0; i < state->results->plan.mode_count; i++)
        warn_of_mode(page, &state->modes[i]);
    harness_add_columns(page);
    page->rows = &rows;
    page->row_count = state->results->plan.mode_count;
    page->empty = "No mode matches.";
    return true;
}

static const Option *const options[] = {&OPTION_FILTER, &OPTION_SUBJECT, NULL};

static const ViewKey keys[] = {
    {MEANS_COVERAGE_PANE, KEY_ACTS, .hinted = true,
     .help = "open this mode's trace in the Coverage pane", .act = open_coverage},
    {0},
};

const View harness_view = {
    .command = "harness",
    .title = "Harness",
    .digit = '9',
    .arguments = "DIR",
    .purpose = "whether a mode gave the same results, ran faster, and ran precompiled code",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .is_offered = is_offered,
    .build = build,
};
