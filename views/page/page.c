#include "views/page/page.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "model/core/pattern.h"
#include "model/core/work.h"
#include "views/page/options.h"

Page *page_new(const View *view, const Workspace *workspace, const Query *query)
{
    Page *page = xmalloc(1, sizeof *page);
    *page = (Page){view, workspace, query_copy(query), .subtitle = "", .empty = "Nothing to list."};
    return page;
}

void page_free(Page *page)
{
    if (!page)
        return;
    for (size_t i = page->blocks.count; i-- > 0;)
        page->blocks.items[i].release(page->blocks.items[i].storage);
    ARRAY_FREE(page->blocks);
    query_free(&page->query);
    arena_free(&page->arena);
    lines_free(&page->headline);
    ARRAY_FREE(page->inputs);
    ARRAY_FREE(page->summary);
    ARRAY_FREE(page->verdicts);
    ARRAY_FREE(page->warnings);
    ARRAY_FREE(page->findings);
    ARRAY_FREE(page->columns);
    free(page);
}

void *page_alloc(Page *page, size_t size, void (*release)(void *storage))
{
    void *storage = arena_alloc(&page->arena, size);
    if (release)
        ARRAY_PUSH(page->blocks, (PageBlock){storage, release});
    return storage;
}

void *page_new_state(Page *page, size_t size, void (*release)(void *state))
{
    assert(!page->state);
    return page->state = page_alloc(page, size, release);
}

void page_add_columns(Page *page, const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Column column = columns[i];
        assert(!!column.get + !!column.get_nth + !!column.field.record == 1);
        if (!column.title) {
            column.title = "";
            column.audience = FOR_SCRIPTS;
        }
        ARRAY_PUSH(page->columns, column);
    }
}

const Column *page_column(const Page *page, const char *key)
{
    for (size_t i = 0; i < page->columns.count; i++)
        if (strcmp(page->columns.items[i].key, key) == 0)
            return &page->columns.items[i];
    return NULL;
}

/* No format can write an infinity, and any quotient of a file's figures may be one. */
static Cell finite_or_unknown(Cell cell)
{
    return isfinite(cell.number) ? cell : UNKNOWN_CELL;
}

void page_add_fact(Page *page, const char *key, Cell value)
{
    if (value.text)
        value.text = arena_strdup(&page->arena, value.text);
    ARRAY_PUSH(page->summary, (Fact){key, finite_or_unknown(value)});
}

void page_warn(Page *page, const char *id, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    ARRAY_PUSH(page->warnings, (Note){id, arena_vprintf(&page->arena, format, args)});
    va_end(args);
}

void page_warn_once(Page *page, const char *id, const char *text)
{
    for (size_t i = 0; i < page->warnings.count; i++)
        if (strcmp(page->warnings.items[i].text, text) == 0)
            return;
    page_warn(page, arena_strdup(&page->arena, id), "%s", text);
}

void page_warn_unused(Page *page, const Option *option, const char *when)
{
    if (query_has(&page->query, option))
        page_warn_once(page, "option.unused",
                       arena_printf(&page->arena, "--%s has no effect %s", option->name, when));
}

void page_drop_warnings(Page *page, bool (*is_beside_the_point)(const Note *note))
{
    size_t kept = 0;
    for (size_t i = 0; i < page->warnings.count; i++)
        if (!is_beside_the_point(&page->warnings.items[i]))
            page->warnings.items[kept++] = page->warnings.items[i];
    page->warnings.count = kept;
}

Finding *page_add_finding(Page *page, Tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    ARRAY_PUSH(page->findings,
               (Finding){.text = arena_vprintf(&page->arena, format, args), .tone = tone});
    va_end(args);
    return &ARRAY_LAST(page->findings);
}

static Cell field_cell(const Page *page, const ColumnField *field, RowId row, Text *scratch)
{
    const char *record = field->record(page, row);
    if (!record)
        return BLANK_CELL;
    const void *member = record + field->offset;
    double number = 0;
    switch (field->storage) {
    case STORED_TEXT:
        return cell_text(*(const char *const *)member);
    case STORED_NAME:
        return cell_text(names_text(page->workspace->names, *(const NameId *)member));
    case STORED_TIME:
        return cell_time(*(const int64_t *)member);
    case STORED_DOUBLE:
        number = *(const double *)member;
        break;
    case STORED_BOOL:
        number = *(const bool *)member;
        break;
    case STORED_INT32:
        number = *(const int32_t *)member;
        break;
    case STORED_UINT32:
        number = *(const uint32_t *)member;
        break;
    case STORED_UINT64:
        number = (double)*(const uint64_t *)member;
        break;
    }
    return field->as ? field->as(page, row, number, scratch) : cell_of(field->type, number);
}

Cell page_cell(const Page *page, const Column *column, RowId row, Text *scratch)
{
    assert(row != ROOT_ROW);
    text_clear(scratch);
    Cell cell = column->get       ? column->get(page, row, scratch)
                : column->get_nth ? column->get_nth(page, row, column->nth, scratch)
                                  : field_cell(page, &column->field, row, scratch);
    return column->zero_is_unknown && cell.type != CELL_UNKNOWN && cell.number == 0
               ? UNKNOWN_CELL
               : finite_or_unknown(cell);
}

void page_children(const Page *page, RowId parent, RowIds *out)
{
    if (page->rows && page->rows->children)
        page->rows->children(page, parent, out);
    size_t count = parent == ROOT_ROW ? page->row_count : 0;
    for (RowId row = 0; row < count && work_goes_on(row, count); row++)
        if (page_keeps_row(page, row))
            ARRAY_PUSH(*out, row);
}

const char *page_identity(const Page *page, RowId row, Text *scratch)
{
    assert(page->rows && row != ROOT_ROW);
    text_clear(scratch);
    return page->rows->identity(page, row, scratch);
}

bool page_keeps(const Page *page, const char *text)
{
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    return !filter || pattern_matches(filter, slice_of(text));
}

bool page_keeps_row(const Page *page, RowId row)
{
    Text scratch = {0};
    bool keeps = !query_has(&page->query, &OPTION_FILTER) ||
                 page_keeps(page, page_identity(page, row, &scratch));
    text_free(&scratch);
    return keeps;
}

void jump_to(Jump *jump, const char *command, const char *select)
{
    Query *query = &jump->query;
    query->command = command;
    jump->select = select;
    for (size_t i = query->settings.count; i-- > 0;) {
        const Setting *setting = &query->settings.items[i];
        if (setting->owner && query_sees(query, setting) && !setting->option->gate)
            query_remove(query, i);
    }
}

static const struct {
    const char *label;
    Tone tone;
} statuses[] = {
    [STATUS_NONE] = {"NONE", TONE_QUIET},
    [STATUS_PASS] = {"PASS", TONE_GOOD},
    [STATUS_INCONCLUSIVE] = {"INCONCLUSIVE", TONE_DOUBT},
    [STATUS_FAIL] = {"FAIL", TONE_BAD},
};

Tone page_status_tone(Status status)
{
    return statuses[status].tone;
}

const char *page_verdict_short_id(const Verdict *verdict)
{
    const char *dot = strchr(verdict->id, '.');
    return dot ? dot + 1 : verdict->id;
}

void page_describe_verdict(const Verdict *verdict, Lines *out)
{
    lines_add(out, page_status_tone(verdict->status), "%s  ", statuses[verdict->status].label);
    lines_extend(out, TONE_STRONG, "%s:", page_verdict_short_id(verdict));
    lines_extend(out, TONE_PLAIN, " %s", verdict->reason);
}
