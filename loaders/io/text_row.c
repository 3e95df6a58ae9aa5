#include "loaders/io/text_row.h"

#include <ctype.h>
#include <string.h>

#include "loaders/io/scan.h"

void text_row_free(TextRow *row)
{
    ARRAY_FREE(row->cells);
    text_free(&row->unquoted);
}

static bool is_padding(char c, Separator separator)
{
    return c == ' ' || (c == '\t' && separator.mark != '\t');
}

static const char *next_separator(const char *at, const char *end, Separator separator)
{
    while ((at = memchr(at, separator.mark, (size_t)(end - at)))) {
        if (!separator.spaced || at + 1 == end || at[1] == ' ')
            return at;
        at++;
    }
    return end;
}

/* Where the cell ends, or NULL if the quote at `open` does not enclose a cell. */
static const char *take_quoted(TextRow *row, const char *open, const char *end, Separator separator,
                               Slice *text)
{
    const char *close = open + 1;
    while ((close = memchr(close, '"', (size_t)(end - close))) && close + 1 < end &&
           close[1] == '"')
        close += 2;
    if (!close)
        return NULL;
    const char *after = close + 1;
    while (after < end && is_padding(*after, separator))
        after++;
    if (after < end && *after != separator.mark)
        return NULL;
    /* Room for the rest of the line, so that the cells that follow do not move this one. */
    char *start = text_room(&row->unquoted, (size_t)(end - open));
    char *out = start;
    for (const char *at = open + 1; at < close; at += *at == '"' ? 2 : 1)
        *out++ = *at;
    text_truncate(&row->unquoted, row->unquoted.len + (size_t)(out - start));
    *text = slice_trim((Slice){start, (size_t)(out - start)});
    return after;
}

void text_row_split(TextRow *row, Slice line, Separator separator)
{
    row->cells.count = 0;
    text_clear(&row->unquoted);
    const char *end = line.data + line.len;
    for (const char *at = line.data;; at++) {
        while (at < end && is_padding(*at, separator))
            at++;
        TextCell cell = {.raw.data = at};
        const char *quoted_end =
            at < end && *at == '"' ? take_quoted(row, at, end, separator, &cell.text) : NULL;
        at = quoted_end ? quoted_end : next_separator(at, end, separator);
        cell.raw.len = (size_t)(at - cell.raw.data);
        while (cell.raw.len && is_padding(cell.raw.data[cell.raw.len - 1], separator))
            cell.raw.len--;
        if (!quoted_end)
            cell.text = cell.raw;
        ARRAY_PUSH(row->cells, cell);
        if (at == end)
            return;
    }
}

static void extend_cell(TextCell *cell, const TextCell *last)
{
    cell->raw.len = (size_t)(last->raw.data - cell->raw.data) + last->raw.len;
    cell->text = cell->raw;
}

void text_row_join(TextRow *row, size_t at, size_t count)
{
    TextCell *cell = &row->cells.items[at];
    extend_cell(cell, cell + count);
    row->cells.count -= count;
    memmove(cell + 1, cell + 1 + count, (row->cells.count - at - 1) * sizeof *cell);
}

static void join_bracketed(TextRow *row, size_t spare)
{
    TextCell *cells = row->cells.items;
    size_t kept = 0;
    size_t open = 0;
    for (size_t i = 0; i < row->cells.count; i++) {
        TextCell cell = cells[i];
        bool quoted = cell.text.data != cell.raw.data;
        /* An operator< opens no bracket: what follows it is a number or the next module!name. */
        if (open && spare && !slice_ends(cells[kept - 1].raw, "operator<") &&
            !slice_ends(cells[kept - 1].raw, "operator<<")) {
            extend_cell(&cells[kept - 1], &cell);
            spare--;
        } else {
            cells[kept++] = cell;
            open = 0;
        }
        open = quoted ? 0 : scan_open_brackets(cell.raw, open);
    }
    row->cells.count = kept;
}

bool text_row_split_into(TextRow *row, Slice line, Separator separator, size_t columns)
{
    text_row_split(row, line, separator);
    if (row->cells.count < columns && separator.spaced)
        text_row_split(row, line, (Separator){.mark = separator.mark});
    if (row->cells.count > columns)
        join_bracketed(row, row->cells.count - columns);
    while (row->cells.count > columns && !ARRAY_LAST(row->cells).text.len)
        row->cells.count--;
    return row->cells.count == columns;
}

bool text_row_is_named(Slice cell, const char *name)
{
    for (size_t at = 0;; at++, name++) {
        while (at < cell.len && (cell.data[at] == ' ' || cell.data[at] == '_'))
            at++;
        while (*name == ' ' || *name == '_')
            name++;
        if (at == cell.len || !*name)
            return at == cell.len && !*name;
        if (tolower((unsigned char)cell.data[at]) != tolower((unsigned char)*name))
            return false;
    }
}

size_t text_row_find(const TextRow *row, const char *name)
{
    for (size_t i = 0; i < row->cells.count; i++)
        if (text_row_is_named(row->cells.items[i].text, name))
            return i;
    return NO_COLUMN;
}

Separator separator_in(Slice line, char mark)
{
    size_t first = slice_find(line, ",");
    return (Separator){mark, mark == ',' && slice_starts(slice_from(line, first), ", ")};
}
