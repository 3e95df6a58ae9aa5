/* What the other panes say of a method. Their own rows give the words, so the two cannot differ. */
#include <string.h>

#include "model/core/number.h"
#include "model/cse/search.h"
#include "model/pgo/noise.h"
#include "views/cse/view.h"
#include "views/explain/view.h"
#include "views/method/state.h"
#include "views/pgo/view.h"

/* Appends the cell as people read it; nothing when it is unknown, or the page lacks the column. */
static bool add_cell(const Page *source, RowId row, const char *before, const char *key, Text *out)
{
    const Column *column = page_column(source, key);
    Text scratch = {0};
    Cell cell = column ? page_cell(source, column, row, &scratch) : UNKNOWN_CELL;
    if (cell.type != CELL_UNKNOWN) {
        text_add(out, before);
        cell_show(&cell, out);
    }
    text_free(&scratch);
    return cell.type != CELL_UNKNOWN;
}

static Tone tone_of(const Page *source, RowId row, const char *key)
{
    const Column *column = page_column(source, key);
    Text scratch = {0};
    Tone tone = column ? page_cell(source, column, row, &scratch).tone : TONE_PLAIN;
    text_free(&scratch);
    return tone == TONE_QUIET ? TONE_PLAIN : tone;
}

/* Takes the text, and the row's detail without its title. */
static Part *add_row(Page *page, const MethodTarget *target, const char *key, const Page *source,
                     RowId row, Text *text)
{
    const Input *input = source->view == &explain_view ? NULL : source->inputs.items[0].input;
    Part *part = method_add_part(page, target, key, input, "%s", text_str(text));
    part->command = source->view->command;
    part->suits = input ? input_has_profile : NULL;
    part->select = arena_strdup(&page->arena, page_identity(source, row, text));
    Lines detail = {0};
    if (source->rows->detail)
        source->rows->detail(source, row, &detail);
    lines_copy_range(&part->detail, &detail, 1, detail.lines.count);
    lines_free(&detail);
    text_free(text);
    for (size_t i = 0; i < source->inputs.count; i++)
        method_show_input(page, source->inputs.items[i].input);
    return part;
}

static void add_change(Page *page, const MethodTarget *target, const Page *source, RowId row)
{
    Text text = {0};
    add_cell(source, row, "", "points", &text);
    text_add(&text, " points");
    add_cell(source, row, " in ", "comparison", &text);
    add_cell(source, row, ": it ", "evidence", &text);
    add_row(page, target, "change", source, row, &text)->tone = tone_of(source, row, "points");
}

static void add_profile(Page *page, const MethodTarget *target, const Page *source, RowId row)
{
    Text text = {0};
    if (add_cell(source, row, "", "change", &text)) {
        bool is_added = slice_is(text_slice(&text), change_name(CHANGE_ADDED));
        if (is_added || slice_is(text_slice(&text), change_name(CHANGE_REMOVED)))
            text_printf(&text, ": only the %s has data for it", is_added ? "subject" : "baseline");
        else if (!add_cell(source, row, ": ", "what", &text))
            add_cell(source, row, ", with an overlap of ", "overlap", &text);
    } else {
        add_cell(source, row, "its counters sum to ", "count", &text);
        add_cell(source, row, "; call sites: ", "sites", &text);
    }
    text_add(&text, text.len ? "" : "listed, with no data");
    add_cell(source, row, "; for ", "generic_arguments", &text);
    add_row(page, target, "profile", source, row, &text)->tone = tone_of(source, row, "change");
    if (!add_cell(source, row, "", "fit", &text))
        return;
    add_cell(source, row, ": ", "fit_reason", &text);
    add_row(page, target, "staleness", source, row, &text)->tone = tone_of(source, row, "fit");
}

/* `subject` may be NULL. A pane that cannot be built adds nothing, as when only some of the traces
 * have the scope that was asked for; but a folder of assemblies has to be there. */
static bool consult(Page *page, const View *view, const Input *subject, Error *error)
{
    MethodState *state = page->state;
    Jump jump = {.query = query_copy(&page->query)};
    jump_to(&jump, view->command, NULL);
    if (subject)
        query_set(&jump.query, &OPTION_SUBJECT, subject->name);
    Page *source = view_build(view, page->workspace, &jump.query, error);
    query_free(&jump.query);
    if (source)
        ARRAY_PUSH(state->consulted, source);
    return source || !(query_has(&page->query, &OPTION_ASSEMBLIES) ||
                       query_has(&page->query, &OPTION_OLD_ASSEMBLIES));
}

bool method_consult_panes(Page *page, MethodState *state, Error *error)
{
    Sides sides;
    bool ok = consult(page, &explain_view, NULL, error) &&
              inputs_choose_sides(page->workspace, &page->query, input_has_profile, &sides, error);
    for (size_t i = 0; ok && i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        /* The subject's page has the methods that only the baseline lists. */
        bool has_one = input == sides.subject;
        for (size_t n = 0; n < state->targets.count && !input->is_base; n++)
            has_one |= target_is_in(&state->targets.items[n], input);
        if (input->profile && input != sides.baseline && has_one)
            ok = consult(page, &pgo_view, input, error);
    }
    return ok;
}

typedef void (*AddRow)(Page *page, const MethodTarget *target, const Page *source, RowId row);

static void add_rows(Page *page, const MethodTarget *target, const View *view, AddRow add)
{
    const MethodState *state = page->state;
    Text scratch = {0};
    for (size_t i = 0; i < state->consulted.count; i++) {
        const Page *source = state->consulted.items[i];
        const Column *name = page_column(source, "name");
        if (source->view != view || !source->rows || !name)
            continue;
        RowIds rows = {0};
        source->rows->children(source, ROOT_ROW, &rows);
        for (size_t n = 0; n < rows.count; n++) {
            Cell cell = page_cell(source, name, rows.items[n], &scratch);
            if (cell.text && target_identity(target, cell.text))
                add(page, target, source, rows.items[n]);
        }
        ARRAY_FREE(rows);
    }
    text_free(&scratch);
}

void method_add_changes(Page *page, const MethodTarget *target)
{
    add_rows(page, target, &explain_view, add_change);
}

void method_add_profiles(Page *page, const MethodTarget *target)
{
    add_rows(page, target, &pgo_view, add_profile);
}

/* A results folder holds each search twice: in its journal, and in a table. */
static bool repeats_a_journal(const Workspace *workspace, const Input *table, const char *name)
{
    for (size_t i = 0; table->cse->from_table && i < workspace->inputs.count; i++) {
        const CseResults *results = workspace->inputs.items[i]->cse;
        for (size_t n = 0; results && !results->from_table && n < results->benchmarks.count; n++)
            if (strcmp(results->benchmarks.items[n]->name, name) == 0)
                return true;
    }
    return false;
}

static void add_search(Page *page, const MethodTarget *target, const Input *input,
                       const CseBenchmark *benchmark)
{
    CseStanding standing = cse_standing(input->cse, benchmark, &page->arena);
    Part *part =
        method_add_part(page, target, "cse", input, "%s in %s: %s",
                        cse_standing_name(standing.kind), benchmark->name, standing.reason);
    part->tone = standing.kind == STANDING_WIN ? TONE_GOOD : TONE_PLAIN;
    part->share = benchmark->share;
    part->other = part->value = benchmark->name;
    part->command = cse_view.command;
    part->option = &OPTION_BENCHMARK;
    part->suits = input_has_search;
    lines_add(&part->detail, TONE_PLAIN, "%s", part->text);
    lines_add_fact(&part->detail, "Search", "%s, of which %zu were timed",
                   show_counted((double)benchmark->experiments.count, "experiment").text,
                   cse_count(benchmark, CSE_DONE));
    if (benchmark->listed_as)
        lines_add_fact(&part->detail, "Listing", "%s", benchmark->listed_as);
}

void method_add_searches(Page *page, const MethodTarget *target)
{
    for (size_t i = 0; i < page->workspace->inputs.count; i++) {
        const Input *input = page->workspace->inputs.items[i];
        for (size_t n = 0; input->cse && n < input->cse->benchmarks.count; n++) {
            const CseBenchmark *benchmark = input->cse->benchmarks.items[n];
            if (benchmark->method && target_identity_in(target, input, benchmark->method) &&
                !repeats_a_journal(page->workspace, input, benchmark->name))
                add_search(page, target, input, benchmark);
        }
    }
}
