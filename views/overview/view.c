/* What was loaded, what is doubtful about it, and what the other views found. */
#include "views/overview/view.h"

#include <string.h>

#include "model/bench/traces.h"
#include "model/core/number.h"
#include "model/core/sort.h"
#include "views/page/benchmark_choice.h"
#include "views/page/page_inputs.h"
#include "views/study/view.h"
#include "views/subjects.h"

typedef struct {
    const char *kind; /* subject, baseline, input, doubt or finding */
    const char *text;
    Tone tone;
    const Input *input; /* of an input's row */
    const View *view;   /* of a finding's row */
    Finding finding;
} OverviewRow;

typedef ARRAY(OverviewRow) OverviewRows;

/* What the other views have given so far. */
typedef struct {
    OverviewRows *findings;
    const char **roles; /* by input; NULL for one that no view shows */
    size_t named;       /* how many inputs the subtitle is about */
    Notes doubts;       /* of the views whose verdicts were asked for */
} Harvest;

static void free_state(void *state)
{
    ARRAY_FREE(*(OverviewRows *)state);
}

static const OverviewRow *entry_of(const Page *page, RowId row)
{
    return &((const OverviewRows *)page->state)->items[row];
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (size_t i = 0; i < ((const OverviewRows *)page->state)->count; i++)
        if (page_keeps(page, entry_of(page, i)->text))
            ARRAY_PUSH(*out, i);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const OverviewRow *entry = entry_of(page, row);
    return entry->input ? entry->input->name : entry->text;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const OverviewRow *entry = entry_of(page, row);
    if (entry->input) {
        info_describe_input(entry->input, out);
        return;
    }
    lines_add(out, TONE_STRONG, "%s", entry->view ? entry->view->title : "Doubt");
    lines_add(out, TONE_PLAIN, "%s", entry->text);
}

static bool open_finding(const Page *page, RowId row, Jump *jump)
{
    const OverviewRow *entry = entry_of(page, row);
    if (!entry->view)
        return false;
    jump_to(jump, entry->view->command, entry->finding.select);
    if (entry->view == &coverage_view && entry->finding.select)
        coverage_show_all(page, jump);
    if (entry->finding.option)
        query_set(&jump->query, entry->finding.option, entry->finding.value);
    return true;
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    const OverviewRow *entry = entry_of(page, row);
    return (Cell){.type = CELL_TEXT,
                  .text = entry->kind,
                  .shown = entry->view ? entry->view->title : NULL,
                  .tone = entry->tone};
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    double share = entry_of(page, row)->finding.share;
    return share > 0 ? cell_of(CELL_SHARE, share) : BLANK_CELL;
}

static Cell get_command(const Page *page, RowId row, Text *scratch)
{
    return cell_text(entry_of(page, row)->view ? entry_of(page, row)->view->command : NULL);
}

static const char *keep(Page *page, const char *text)
{
    return text ? arena_strdup(&page->arena, text) : NULL;
}

static void take_from(Page *page, const Page *source, Harvest *harvest)
{
    for (size_t i = 0; i < source->inputs.count; i++)
        for (size_t index = 0; index < page->workspace->inputs.count; index++)
            if (page->workspace->inputs.items[index] == source->inputs.items[i].input)
                harvest->roles[index] = source->inputs.items[i].as_base ? "baseline" : "subject";
    if (!*page->subtitle) {
        page->subtitle = keep(page, source->subtitle);
        harvest->named = source->inputs.count;
    }
    lines_copy(&page->headline, &source->headline, source->lead_lines);
    for (size_t i = 0; i < source->verdicts.count; i++) {
        Verdict verdict = source->verdicts.items[i];
        verdict.id = keep(page, verdict.id);
        verdict.reason = keep(page, verdict.reason);
        ARRAY_PUSH(page->verdicts, verdict);
    }
    for (size_t i = 0; i < source->findings.count; i++) {
        Finding finding = source->findings.items[i];
        finding.select = keep(page, finding.select);
        finding.value = keep(page, finding.value);
        ARRAY_PUSH(*harvest->findings,
                   (OverviewRow){"finding", keep(page, finding.text), finding.tone,
                                 .view = source->view, .finding = finding});
    }
}

/* An input that one view passes over may be there for another. */
static void take_doubts(Page *page, const Page *source, Harvest *harvest)
{
    for (size_t i = 0; i < source->warnings.count; i++) {
        const Note *note = &source->warnings.items[i];
        if (strcmp(note->id, INPUT_UNUSED) != 0)
            ARRAY_PUSH(harvest->doubts, (Note){keep(page, note->id), keep(page, note->text)});
    }
}

/* A benchmark's trace is mostly its harness, so only the measured iterations give findings. */
static void consult_benchmarks(Page *page, OverviewRows *findings)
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
            const char *text = arena_printf(&page->arena, "%s, in %s", found.text, label.data);
            found = (Finding){text,
                              found.tone,
                              keep(page, found.select),
                              &OPTION_TRACED_CASE,
                              keep(page, label.data),
                              found.share};
            if (found.share > 0)
                ARRAY_PUSH(*findings, (OverviewRow){"finding", text, found.tone,
                                                    .view = source->view, .finding = found});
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

/* A pane's filter or grouping is no part of the overview, unless a gate depends on it. */
static bool consult(Page *page, const View *view, Harvest *harvest, Error *error)
{
    Query query = query_copy(&page->query);
    query.command = view->command;
    bool gated = query_has_gate(&query) || query_has(&query, &OPTION_DIGEST);
    if (!gated && view->is_offered && !view->is_offered(page->workspace)) {
        query_free(&query);
        return true;
    }
    for (size_t i = query.settings.count; !gated && i-- > 0;)
        if (query.settings.items[i].owner)
            query_remove(&query, i);
    if (!gated && shows_a_whole_benchmark(page, view)) {
        if (view == &coverage_view)
            consult_benchmarks(page, harvest->findings);
        query_free(&query);
        return true;
    }
    Page *source = view_build(view, page->workspace, &query, error);
    bool ok = source && (!gated || !source->lacks_input || error_set(error, "%s", source->empty));
    if (ok)
        take_from(page, source, harvest);
    if (ok && (gated || source->verdicts.count))
        take_doubts(page, source, harvest);
    page_free(source);
    query_free(&query);
    return ok;
}

static void list_inputs(Page *page, OverviewRows *entries, const char **roles)
{
    Text text = {0};
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        text_clear(&text);
        text_printf(&text, "%s  %s, ", input_distinct_name(page->workspace, input),
                    input->format_detail);
        info_summarise_input(input, &text);
        ARRAY_PUSH(*entries,
                   (OverviewRow){roles[i] ? roles[i] : "input", keep(page, text_str(&text)),
                                 roles[i] ? TONE_STRONG : TONE_PLAIN, .input = input});
        page_show_input(page, input, roles[i] ? strcmp(roles[i], "baseline") == 0 : input->is_base);
    }
    text_free(&text);
}

/* The explanation of a change leads, in its own order. */
static int by_weight(const void *context, uint32_t a, uint32_t b)
{
    const OverviewRow *left = &((const OverviewRow *)context)[a];
    const OverviewRow *right = &((const OverviewRow *)context)[b];
    int order = COMPARE(right->view == &explain_view, left->view == &explain_view);
    return order || left->view == &explain_view
               ? order
               : COMPARE(right->finding.share, left->finding.share);
}

static void rank_findings(OverviewRows *findings)
{
    OverviewRows ranked = {0};
    uint32_t *order = sort_new_ids(findings->count, by_weight, findings->items);
    for (size_t i = 0; i < findings->count; i++)
        ARRAY_PUSH(ranked, findings->items[order[i]]);
    free(order);
    ARRAY_FREE(*findings);
    *findings = ranked;
}

FIELDS_OF(entry_of)

static void add_columns(Page *page, const OverviewRows *entries)
{
    bool has_shares = false;
    for (size_t i = 0; i < entries->count; i++)
        has_shares |= entries->items[i].finding.share > 0;
    const Column columns[] = {
        {"kind", "What", get_kind, .width = 8, .left = true},
        {"command", .get = get_command, .left = true},
        {"share", "Time", get_share, .width = 6, .audience = has_shares ? FOR_ALL : FOR_SCRIPTS,
         .help = "the share of the working samples, or of the benchmarks' time, that it is about"},
        {"name", TEXT_FIELD(entry_of, finding.select)},
        {"text", "", TEXT_FIELD(entry_of, text)},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
}

/* One view's subtitle would pass for that of all, where others show inputs of their own. */
static void correct_subtitle(Page *page, const Harvest *harvest)
{
    size_t shown = 0;
    for (size_t i = 0; i < page->workspace->inputs.count; i++)
        shown += harvest->roles[i] != NULL;
    if (shown > harvest->named)
        page->subtitle =
            keep(page, show_counted((double)page->workspace->inputs.count, "input").text);
}

static bool build(Page *page, Error *error)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_finding};
    static const View *const consulted[] = {SUBJECT_VIEWS, &study_view, NULL};
    OverviewRows *entries = page_new_state(page, sizeof *entries, free_state);
    Harvest harvest = {entries, .roles = arena_alloc(&page->arena, page->workspace->inputs.count *
                                                                       sizeof(char *))};
    for (const View *const *view = consulted; *view; view++) {
        if ((*view)->feeds_overview && !consult(page, *view, &harvest, error)) {
            ARRAY_FREE(harvest.doubts);
            return false;
        }
    }
    correct_subtitle(page, &harvest);
    rank_findings(entries);
    list_inputs(page, entries, harvest.roles);
    for (size_t i = 0; i < harvest.doubts.count; i++)
        page_warn_once(page, harvest.doubts.items[i].id, harvest.doubts.items[i].text);
    ARRAY_FREE(harvest.doubts);
    for (size_t i = 0; i < page->warnings.count; i++)
        ARRAY_PUSH(*entries,
                   (OverviewRow){"doubt", page->warnings.items[i].text, .tone = TONE_DOUBT});
    page_add_fact(page, "inputs", cell_count(page->workspace->inputs.count));
    add_columns(page, entries);
    page->rows = &rows;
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
    const Input *input = row == ROOT_ROW ? NULL : entry_of(page, row)->input;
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
    {'s', KEY_ACTS, &OPTION_SUBJECT, .hint = "subject", .help = "make this input the subject",
     .act_with = choose},
    {'b', KEY_ACTS, &OPTION_BASELINE, .hint = "baseline",
     .help = "make this input the baseline, or stop comparing with it", .act_with = choose},
    {'x', KEY_ACTS, .hint = "explain", .help = "which methods account for the change, and why",
     .act = open_explanation, .drills = true},
    {0},
};

const View overview_view = {
    .command = "overview",
    .title = "Overview",
    .brief_title = "Over",
    .digit = '1',
    .arguments = "PATH...",
    .purpose = "the inputs, the doubts and the findings; takes the options of every pane",
    .options = options,
    .keys = keys,
    .gathers_verdicts = true,
    .build = build,
};
