#include <string.h>

#include "views/output/output.h"

static void add_text(Text *line, const char *text)
{
    Text safe = {0};
    /* A spreadsheet would run it as a formula. */
    const char *first = text + strspn(text, " ");
    if (*first && strchr("=+-@", *first))
        text_add_char(&safe, '\'');
    display_add(&safe, slice_of(text), CHARSET_UTF8);
    bool quoted = strpbrk(text_str(&safe), ",;\"") != NULL;
    text_add(line, quoted ? "\"" : "");
    for (size_t i = 0; i < safe.len; i++)
        text_append(line, safe.data[i] == '"' ? "\"\"" : &safe.data[i],
                    safe.data[i] == '"' ? 2 : 1);
    text_add(line, quoted ? "\"" : "");
    text_free(&safe);
}

/* `row` is NULL for the header. */
static void write_record(const Outline *outline, const OutlineRow *row, FILE *out)
{
    const Page *page = outline->page;
    Text line = {0};
    Text scratch = {0};
    if (output_is_nested(outline) && row)
        text_printf(&line, "%u,", row->depth);
    else if (output_is_nested(outline))
        text_add(&line, "depth,");
    for (size_t i = 0; i < page->columns.count; i++) {
        const Column *column = &page->columns.items[i];
        if (column->audience == FOR_PEOPLE)
            continue;
        Cell cell = row ? page_cell(page, column, row->id, &scratch) : cell_text(column->key);
        if (cell.type == CELL_TEXT)
            add_text(&line, cell.text);
        else if (cell.type != CELL_UNKNOWN)
            cell_add_value(&cell, &line);
        text_add_char(&line, ',');
    }
    if (line.len)
        fprintf(out, "%.*s\n", (int)(line.len - 1), line.data);
    text_free(&line);
    text_free(&scratch);
}

void csv_write(const Outline *outline, FILE *out)
{
    write_record(outline, NULL, out);
    for (size_t i = 0; i < outline->rows.count && !ferror(out); i++)
        write_record(outline, &outline->rows.items[i], out);
}
