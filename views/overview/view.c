/* What was loaded, what is doubtful about it, and what the other views found. */
#include "views/overview/view.h"

#include <math.h>
#include <string.h>

#include "model/bench/traces.h"
#include "model/core/number.h"
#include "model/core/sort.h"
#include "views/overview/state.h"
#include "views/page/benchmark_choice.h"
#include "views/page/page_inputs.h"
#include "views/study/view.h"
#include "views/subjects.h"

static const View *const consulted[] = {SUBJECT_VIEWS, &study_view, NULL};

/* What the other views have given so far. */
typedef struct {
    OverviewState *state;
    const char **roles;   /* by input; NULL for one that no view shows */
    size_t named;         /* how many inputs the subtitle is about */
    EvidenceQuery growth; /* while the heap is asked what grew: the dumps that are compared */
    bool explains;        /* a change has been put down to methods */
    Notes doubts;         /* of the views whose verdicts were asked for */
} ViewResults;

static void free_state(void *pointer)
{
    OverviewState *state = pointer;
    ARRAY_FREE(state->rows);
    diagnosis_free(&state->diagnosis);
}

static const char *keep(Page *page, const char *text)
{
    return text ? arena_strdup(&page->arena, text) : NULL;
}

static const View *view_of(const char *command)
{
    const View *const *view = consulted;
    while (*view && strcmp((*view)->command, command) != 0)
        view++;
    return *view;
}

static OverviewRow row_of_finding(Page *page, const Page *source, const Finding *found)
{
    OverviewRow row = {"finding", found->tone, .view = source->view,
                       .finding = {.cause = found->cause,
                                   .cost = NAN,
                                   .share = found->share,
                                   .name = keep(page, found->select),
                                   .text = keep(page, found->text),
                                   .remedy = keep(page, found->remedy)}};
    if (found->option)
        row.finding.evidence =
            (EvidenceQuery){.settings = {{found->option->name, keep(page, found->value)}}};
    return row;
}

/* These rank methods by the samples of the trace that was diagnosed. */
static bool is_about_samples(const Page *source, const OverviewState *state)
{
    return state->diagnosed && source->view != &bench_view && source->inputs.count;
}

static void take_from(Page *page, const Page *source, ViewResults *results)
{
    for (size_t i = 0; i < source->inputs.count; i++)
        for (size_t index = 0; index < page->workspace->inputs.count; index++)
            if (page->workspace->inputs.items[index] == source->inputs.items[i].input)
                results->roles[index] = source->inputs.items[i].as_base ? "baseline" : "subject";
    if (!*page->subtitle) {
        page->subtitle = keep(page, source->subtitle);
        results->named = source->inputs.count;
    }
    /* Tiers are a detail beside where the time went, or why it changed. */
    results->explains |= source->view == &explain_view && source->findings.count;
    if (source->view != &coverage_view || source->verdicts.count ||
        !(results->explains || results->state->diagnosis.time.total > 0))
        lines_copy(&page->headline, &source->headline, source->lead_lines);
    for (size_t i = 0; i < source->verdicts.count; i++) {
        Verdict verdict = source->verdicts.items[i];
        verdict.id = keep(page, verdict.id);
        verdict.reason = keep(page, verdict.reason);
        ARRAY_PUSH(page->verdicts, verdict);
    }
    for (size_t i = 0; i < source->findings.count; i++) {
        OverviewRow row = row_of_finding(page, source, &source->findings.items[i]);
        if (results->growth.command)
            row.finding.evidence = results->growth;
        if (!is_about_samples(source, results->state) ||
            diagnosis_weigh(&results->state->diagnosis, &row.finding))
            ARRAY_PUSH(results->state->rows, row);
    }
}

/* An input that one view passes over may be there for another. */
static void take_doubts(Page *page, const Page *source, ViewResults *results)
{
    for (size_t i = 0; i < source->warnings.count; i++) {
        const Note *note = &source->warnings.items[i];
        if (strcmp(note->id, INPUT_UNUSED) != 0)
            ARRAY_PUSH(results->doubts, (Note){keep(page, note->id), keep(page, note->text)});
    }
}

/* A benchmark's trace is mostly its harness, so only the measured iterations give findings. */
static void consult_benchmarks(Page *page, OverviewState *state)
{
    Text label = {0};
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        if (input->is_base || !bench_is_profiled_in(input))
            continue;
        Error unused;
        Jump jump = {.query = query_copy(&page->query)};
        text_clear(&label);
        benchmark_label_of_trace(page->workspace, input, &label);
        jump_to(&jump, coverage_view.command, NULL);
        query_set(&jump.query, &OPTION_TRACED_CASE, text_str(&label));
        Page *source = view_build(&coverage_view, page->workspace, &jump.query, &unused);
        for (size_t n = 0;
             source && source->inputs.items[0].input == input && n < source->findings.count; n++) {
            Finding found = source->findings.items[n];
            found.text = arena_printf(&page->arena, "%s, in %s", found.text, label.data);
            found.option = &OPTION_TRACED_CASE;
            found.value = label.data;
            if (found.share > 0)
                ARRAY_PUSH(state->rows, row_of_finding(page, source, &found));
        }
        page_free(source);
        query_free(&jump.query);
    }
    text_free(&label);
}

static bool shows_a_whole_benchmark(const Page *page, const View *view)
{
    Sides sides;
    Error unused;
    return view_option(view, OPTION_TRACED_CASE.name) == &OPTION_TRACED_CASE &&
           inputs_choose_sides(page->workspace, &page->query, input_has_trace, &sides, &unused) &&
           sides.subject && bench_is_profiled_in(sides.subject) &&
           benchmark_of_trace(page->workspace, sides.subject).input;
}

/* Of two heap dumps, in one trace or in two, the earlier is the base unless one was chosen. */
static EvidenceQuery compare_dumps(const Page *page, Query *query)
{
    const Input *with_dumps[2] = {0};
    size_t count = 0;
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        if (input->is_base)
            return (EvidenceQuery){0};
        if (input->trace && input->trace->heap_dumps.count && count++ < 2)
            with_dumps[count - 1] = input;
    }
    EvidenceQuery compared = {0};
    if (count == 1 && with_dumps[0]->trace->heap_dumps.count > 1)
        compared = (EvidenceQuery){heap_view.command, {{"base-dump", "1"}}};
    if (count == 2) {
        const Trace *first = with_dumps[0]->trace;
        const Trace *second = with_dumps[1]->trace;
        bool swapped = second->started_utc && strcmp(trace_text(first, first->started_utc),
                                                     trace_text(second, second->started_utc)) > 0;
        compared = (EvidenceQuery){heap_view.command,
                                   {{OPTION_SUBJECT.name, with_dumps[!swapped]->name},
                                    {OPTION_BASELINE.name, with_dumps[swapped]->name}}};
    }
    if (query_has(query, &OPTION_SUBJECT) || query_has(query, &OPTION_BASELINE))
        return (EvidenceQuery){0};
    for (size_t i = 0; compared.settings[i].option; i++)
        query_set(query, view_option(&heap_view, compared.settings[i].option),
                  compared.settings[i].value);
    return compared;
}

/* These have no findings, so without a gate they would only name the trace once more. */
static bool would_add_nothing(const Page *page, const View *view, const ViewResults *results)
{
    if (view != &cost_view && view != &requests_view && view != &gc_view)
        return false;
    for (size_t i = 0; i < page->workspace->inputs.count; i++)
        if (results->roles[i] && input_has_trace(page->workspace->inputs.items[i]))
            return true;
    return false;
}

/* A pane's filter or grouping is no part of the overview, unless a gate depends on it. */
static bool consult(Page *page, const View *view, ViewResults *results, Error *error)
{
    Query query = query_copy(&page->query);
    query.command = view->command;
    bool gated = query_has_gate(&query) || query_has(&query, &OPTION_DIGEST);
    if (!gated && ((view->is_offered && !view->is_offered(page->workspace)) ||
                   would_add_nothing(page, view, results))) {
        query_free(&query);
        return true;
    }
    for (size_t i = query.settings.count; !gated && i-- > 0;)
        if (query.settings.items[i].owner)
            query_remove(&query, i);
    if (!gated && shows_a_whole_benchmark(page, view)) {
        if (view == &coverage_view)
            consult_benchmarks(page, results->state);
        query_free(&query);
        return true;
    }
    results->growth =
        !gated && view == &heap_view ? compare_dumps(page, &query) : (EvidenceQuery){0};
    Page *source = view_build(view, page->workspace, &query, error);
    bool ok = source && (!gated || !source->lacks_input || error_set(error, "%s", source->empty));
    if (ok)
        take_from(page, source, results);
    if (ok && (gated || source->verdicts.count))
        take_doubts(page, source, results);
    page_free(source);
    query_free(&query);
    return ok;
}

static void list_inputs(Page *page, OverviewState *state, const char **roles)
{
    Text text = {0};
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        text_clear(&text);
        text_printf(&text, "%s  %s, ", input_distinct_name(page->workspace, input),
                    input->format_detail);
        info_summarise_input(input, &text);
        ARRAY_PUSH(state->rows,
                   (OverviewRow){roles[i] ? roles[i] : "input", roles[i] ? TONE_STRONG : TONE_PLAIN,
                                 input, .finding.text = keep(page, text_str(&text))});
        page_show_input(page, input, roles[i] ? strcmp(roles[i], "baseline") == 0 : input->is_base);
    }
    text_free(&text);
}

/* What could be tried on a hot method adds no cost to that method's finding. */
static bool is_suggestion(const TraceFinding *finding)
{
    return !finding->rule && finding->cause && strcmp(finding->cause, "work") == 0;
}

/* The explanation of a change leads, in its own order. */
static int by_weight(const void *context, uint32_t a, uint32_t b)
{
    const OverviewRow *left = &((const OverviewRow *)context)[a];
    const OverviewRow *right = &((const OverviewRow *)context)[b];
    int order = COMPARE(right->view == &explain_view, left->view == &explain_view);
    if (order || left->view == &explain_view)
        return order;
    order = COMPARE(is_suggestion(&left->finding), is_suggestion(&right->finding));
    order = order ? order : COMPARE(fmax(right->finding.cost, 0), fmax(left->finding.cost, 0));
    order = order ? order : COMPARE(right->finding.share, left->finding.share);
    return order ? order : COMPARE(right->finding.rule != NULL, left->finding.rule != NULL);
}

static void rank_findings(OverviewState *state)
{
    const Diagnosis *diagnosis = &state->diagnosis;
    for (size_t i = 0; i < diagnosis->findings.count; i++)
        ARRAY_PUSH(state->rows,
                   (OverviewRow){"finding", TONE_BAD,
                                 .view = view_of(diagnosis->findings.items[i].evidence.command),
                                 .finding = diagnosis->findings.items[i]});
    OverviewState ranked = {0};
    uint32_t *order = sort_new_ids(state->rows.count, by_weight, state->rows.items);
    for (size_t i = 0; i < state->rows.count; i++)
        ARRAY_PUSH(ranked.rows, state->rows.items[order[i]]);
    free(order);
    ARRAY_FREE(state->rows);
    state->rows = ranked.rows;
}

/* One view's subtitle would pass for that of all, where others show inputs of their own. */
static void correct_subtitle(Page *page, const ViewResults *results)
{
    size_t shown = 0;
    for (size_t i = 0; i < page->workspace->inputs.count; i++)
        shown += results->roles[i] != NULL;
    if (shown > results->named)
        page->subtitle =
            keep(page, show_counted((double)page->workspace->inputs.count, "input").text);
}

static bool build(Page *page, Error *error)
{
    OverviewState *state = page_new_state(page, sizeof *state, free_state);
    ViewResults results = {
        state, .roles = arena_alloc(&page->arena, page->workspace->inputs.count * sizeof(char *))};
    if (!overview_diagnose(page, state, error))
        return false;
    for (const View *const *view = consulted; *view; view++) {
        if ((*view)->feeds_overview && !consult(page, *view, &results, error)) {
            ARRAY_FREE(results.doubts);
            return false;
        }
    }
    correct_subtitle(page, &results);
    rank_findings(state);
    if (state->diagnosed)
        overview_conclude(page, state);
    list_inputs(page, state, results.roles);
    for (size_t i = 0; i < results.doubts.count; i++)
        page_warn_once(page, results.doubts.items[i].id, results.doubts.items[i].text);
    ARRAY_FREE(results.doubts);
    for (size_t i = 0; i < page->warnings.count; i++)
        ARRAY_PUSH(state->rows, (OverviewRow){"doubt", TONE_DOUBT,
                                              .finding.text = page->warnings.items[i].text});
    page_add_fact(page, "inputs", cell_count(page->workspace->inputs.count));
    overview_list_rows(page);
    page->lists_warnings = true;
    return true;
}

/* Each kind of input has a choice of its own, so only one of the same kind is replaced. */
static bool forget_choices(const Page *page, Query *query, const Option *option, const Input *input,
                           bool whole_kind)
{
    bool was_chosen = false;
    for (size_t i = query->settings.count; i-- > 0;) {
        Error unused;
        const Setting *setting = &query->settings.items[i];
        const Input *chosen = setting->option == option
                                  ? input_named(page->workspace, setting->value, &unused)
                                  : NULL;
        was_chosen |= chosen == input;
        if (chosen == input || (chosen && whole_kind && input_kind(chosen) == input_kind(input)))
            query_remove(query, i);
    }
    return was_chosen;
}

static bool choose(const Page *page, RowId row, Jump *jump, const Option *option, Text *message)
{
    const Input *input =
        row == ROOT_ROW ? NULL : ((const OverviewState *)page->state)->rows.items[row].input;
    if (!input) {
        text_add(message, "Move to an input first.");
        return false;
    }
    bool is_baseline = option == &OPTION_BASELINE;
    forget_choices(page, &jump->query, is_baseline ? &OPTION_SUBJECT : &OPTION_BASELINE, input,
                   false);
    if (!forget_choices(page, &jump->query, option, input, true) || !is_baseline)
        query_set(&jump->query, option, input->name);
    return true;
}

static bool open_explanation(const Page *page, RowId row, Jump *jump, Text *message)
{
    jump_to(jump, explain_view.command, NULL);
    return true;
}

static const Option *const options[] = {&OPTION_FILTER, &OPTION_SUBJECT, &OPTION_BASELINE, NULL};

static const ViewKey keys[] = {
    {MEANS_SUBJECT, KEY_ACTS, &OPTION_SUBJECT, .hinted = true,
     .help = "show this input in the panes", .act_with = choose, .compares = true},
    {MEANS_BASELINE, KEY_ACTS, &OPTION_BASELINE, .hinted = true,
     .help = "make this input the baseline, or stop comparing with it", .act_with = choose,
     .compares = true},
    {MEANS_EXPLAIN, KEY_ACTS, .hinted = true,
     .help = "which methods account for the change, and why", .act = open_explanation,
     .drills = true, .compares = true},
    {0},
};

const View overview_view = {
    .command = "overview",
    .title = "Overview",
    .digit = '1',
    .arguments = "PATH...",
    .purpose = "where the time went and what stands out; takes the options of every pane",
    .options = options,
    .keys = keys,
    .gathers_verdicts = true,
    .build = build,
};
