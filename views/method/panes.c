/* What the other panes say of a method. Their own rows give the words, so the two cannot differ. */
#include <string.h>

#include "views/explain/view.h"
#include "views/method/state.h"
#include "views/pgo/view.h"

typedef struct {
    const View *view;
    void (*add)(Page *page, const Target *target, const Page *source, RowId row);
    bool leads; /* its parts come before those of the traces */
} Source;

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
static Part *add_row(Page *page, const Target *target, const char *key, const Page *source,
                     RowId row, Text *text)
{
    const Input *input = source->view == &explain_view ? NULL : source->inputs.items[0].input;
    Part *part = method_add_part(page, target, key, input, "%s", text_str(text));
    part->command = source->view->command;
    part->select = arena_strdup(&page->arena, page_identity(source, row, text));
    Lines detail = {0};
    if (source->rows->detail)
        source->rows->detail(source, row, &detail);
    for (size_t i = 1; i < detail.lines.count; i++) {
        const Line *line = &detail.lines.items[i];
        lines_add(&part->detail, TONE_PLAIN, "%s", "");
        for (size_t n = 0; n < line->span_count; n++) {
            const Span *span = &detail.spans.items[line->first_span + n];
            lines_extend(&part->detail, span->tone, "%s", span->text);
        }
    }
    lines_free(&detail);
    text_free(text);
    for (size_t i = 0; i < source->inputs.count; i++)
        method_show_input(page, source->inputs.items[i].input);
    return part;
}

static void add_change(Page *page, const Target *target, const Page *source, RowId row)
{
    Text text = {0};
    add_cell(source, row, "", "points", &text);
    text_add(&text, " points");
    add_cell(source, row, " in ", "comparison", &text);
    add_cell(source, row, ": it ", "evidence", &text);
    add_row(page, target, "change", source, row, &text)->tone = tone_of(source, row, "points");
}

static void add_profile(Page *page, const Target *target, const Page *source, RowId row)
{
    Text text = {0};
    if (add_cell(source, row, "", "change", &text)) {
        if (!add_cell(source, row, ": ", "what", &text))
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

static const Source sources[] = {
    {&explain_view, add_change, true},
    {&pgo_view, add_profile, false},
};

bool method_consult_panes(Page *page, MethodState *state, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        Jump jump = {.query = query_copy(&page->query)};
        jump_to(&jump, sources[i].view->command, NULL);
        Page *source = view_build(page->workspace, &jump.query, error);
        query_free(&jump.query);
        /* A scope that only some of the traces have is no reason to show nothing. */
        if (!source && query_has(&page->query, &OPTION_ASSEMBLIES))
            return false;
        ARRAY_PUSH(state->consulted, source);
    }
    return true;
}

void method_add_pane_parts(Page *page, const Target *target, bool leading)
{
    const MethodState *state = page->state;
    Text scratch = {0};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const Page *source = state->consulted.items[i];
        const Column *name = source && source->rows ? page_column(source, "name") : NULL;
        RowIds rows = {0};
        if (name && sources[i].leads == leading)
            source->rows->children(source, ROOT_ROW, &rows);
        for (size_t n = 0; name && n < rows.count; n++) {
            Cell cell = page_cell(source, name, rows.items[n], &scratch);
            if (cell.text && target_identity(target, cell.text))
                sources[i].add(page, target, source, rows.items[n]);
        }
        ARRAY_FREE(rows);
    }
    text_free(&scratch);
}
