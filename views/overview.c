/* What was loaded, what is doubtful about it, and what the other views found. */
#include "views/overview.h"

#include <string.h>

#include "model/core/number.h"
#include "model/core/pattern.h"
#include "views/info.h"
#include "views/inputs.h"

typedef struct {
    const char *kind; /* subject, baseline, input, doubt or finding */
    const char *text;
    Tone tone;
    const Input *input; /* of an input's row */
    const View *view;   /* of a finding's row */
    Finding finding;
} Entry;

typedef ARRAY(Entry) Entries;

static void free_state(void *state)
{
    ARRAY_FREE(*(Entries *)state);
}

static const Entry *entry_of(const Page *page, RowId row)
{
    return &((const Entries *)page->state)->items[row];
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    for (size_t i = 0; i < ((const Entries *)page->state)->count; i++)
        if (!filter || pattern_matches(filter, slice_of(entry_of(page, i)->text)))
            ARRAY_PUSH(*out, i);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const Entry *entry = entry_of(page, row);
    return entry->input ? entry->input->name : entry->text;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const Entry *entry = entry_of(page, row);
    if (entry->input) {
        input_describe(entry->input, out);
        return;
    }
    lines_add(out, TONE_STRONG, "%s", entry->view ? entry->view->title : "Doubt");
    lines_add(out, TONE_PLAIN, "%s", entry->text);
}

static bool open_finding(const Page *page, RowId row, Jump *jump)
{
    const Entry *entry = entry_of(page, row);
    if (!entry->view)
        return false;
    jump->query.command = entry->view->command;
    jump->select = entry->finding.select;
    if (entry->finding.option)
        query_set(&jump->query, entry->finding.option, entry->finding.value);
    return true;
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    const Entry *entry = entry_of(page, row);
    return (Cell){.type = CELL_TEXT,
                  .text = entry->kind,
                  .shown = entry->view ? entry->view->title : NULL,
                  .tone = entry->tone};
}

static Cell get_text(const Page *page, RowId row, Text *scratch)
{
    return cell_text(entry_of(page, row)->text);
}

static Cell get_command(const Page *page, RowId row, Text *scratch)
{
    return cell_text(entry_of(page, row)->view ? entry_of(page, row)->view->command : NULL);
}

static const char *keep(Page *page, const char *text)
{
    return text ? arena_strdup(&page->arena, text) : NULL;
}

static void harvest(Page *page, const Page *source, Entries *findings, const char **roles)
{
    for (size_t i = 0; i < source->inputs.count; i++)
        for (size_t index = 0; index < page->workspace->inputs.count; index++)
            if (page->workspace->inputs.items[index] == source->inputs.items[i].input)
                roles[index] = source->inputs.items[i].as_base ? "baseline" : "subject";
    if (!*page->subtitle)
        page->subtitle = keep(page, source->subtitle);
    lines_copy(&page->headline, &source->headline, source->lead_lines);
    for (size_t i = 0; i < source->verdicts.count; i++) {
        Verdict verdict = source->verdicts.items[i];
        verdict.reason = keep(page, verdict.reason);
        ARRAY_PUSH(page->verdicts, verdict);
    }
    for (size_t i = 0; i < source->findings.count; i++) {
        Finding finding = source->findings.items[i];
        finding.select = keep(page, finding.select);
        finding.value = keep(page, finding.value);
        ARRAY_PUSH(*findings, (Entry){"finding", keep(page, finding.text), finding.tone,
                                      .view = source->view, .finding = finding});
    }
}

/* A pane's filter or grouping is no part of the overview, unless a gate depends on it. */
static bool consult(Page *page, const View *view, Entries *findings, const char **roles,
                    Error *error)
{
    Query query = query_copy(&page->query);
    query.command = view->command;
    bool gated = query_has_gate(&query);
    if (!gated && view->is_offered && !view->is_offered(page->workspace)) {
        query_free(&query);
        return true;
    }
    for (size_t i = query.settings.count; !gated && i-- > 0;)
        if (query.settings.items[i].owner)
            query_remove(&query, i);
    Page *source = view_build(page->workspace, &query, error);
    bool ok = source && (!gated || !source->lacks_input || error_set(error, "%s", source->empty));
    if (ok)
        harvest(page, source, findings, roles);
    page_free(source);
    query_free(&query);
    return ok;
}

static void list_inputs(Page *page, Entries *entries, const char **roles)
{
    Text text = {0};
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        text_clear(&text);
        text_printf(&text, "%s  %s, ", input_short_name(input), input->format_detail);
        input_summarise(input, &text);
        ARRAY_PUSH(*entries, (Entry){roles[i] ? roles[i] : "input", keep(page, text_str(&text)),
                                     roles[i] ? TONE_STRONG : TONE_PLAIN, .input = input});
        page_show_input(page, input, roles[i] ? strcmp(roles[i], "baseline") == 0 : input->is_base);
    }
    text_free(&text);
}

static bool build(Page *page, Error *error)
{
    static const RowSource rows = {children, identity, .detail = detail, .open = open_finding};
    static const Column columns[] = {
        {"kind", "What", get_kind, .width = 8, .left = true},
        {"command", "", get_command, .audience = FOR_SCRIPTS, .left = true},
        {"text", "", get_text, .left = true},
    };
    Entries *entries = page->state = arena_alloc(&page->arena, sizeof *entries);
    page->free_state = free_state;
    const char **roles = arena_alloc(&page->arena, page->workspace->inputs.count * sizeof *roles);
    for (const View *const *view = views; *view; view++)
        if ((*view)->feeds_overview && !consult(page, *view, entries, roles, error))
            return false;
    list_inputs(page, entries, roles);
    for (size_t i = 0; i < page->warnings.count; i++)
        ARRAY_PUSH(*entries, (Entry){"doubt", page->warnings.items[i].text, .tone = TONE_DOUBT});
    page_add_fact(page, "inputs", cell_count(page->workspace->inputs.count));
    page_add_columns(page, columns, COUNT_OF(columns));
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

static bool choose(const Page *page, RowId row, Jump *jump, Text *message, const Option *option)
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

static bool choose_subject(const Page *page, RowId row, Jump *jump, Text *message)
{
    return choose(page, row, jump, message, &OPTION_SUBJECT);
}

static bool choose_baseline(const Page *page, RowId row, Jump *jump, Text *message)
{
    return choose(page, row, jump, message, &OPTION_BASELINE);
}

static const Option *const options[] = {&OPTION_FILTER, &OPTION_SUBJECT, &OPTION_BASELINE, NULL};

static const ViewKey keys[] = {
    {'s', KEY_ACTS, .hint = "subject", .help = "make this input the subject",
     .act = choose_subject},
    {'b', KEY_ACTS, .hint = "baseline",
     .help = "make this input the baseline, or stop comparing with it", .act = choose_baseline},
    {0},
};

const View overview_view = {
    .command = "overview",
    .title = "Overview",
    .digit = '1',
    .arguments = "PATH...",
    .purpose = "the inputs, the doubts and the findings; takes the options of every pane",
    .options = options,
    .keys = keys,
    .build = build,
};
