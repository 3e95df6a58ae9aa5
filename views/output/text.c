#include "model/core/number.h"
#include "views/output/output.h"
#include "views/page/table.h"

static void write_line(Slice text, const char *prefix, FILE *out)
{
    Text safe = {0};
    display_add(&safe, text, charset_of_locale());
    fprintf(out, "%s%s\n", safe.len ? prefix : "", text_str(&safe));
    text_free(&safe);
}

void output_write_lines(const Lines *lines, const char *prefix, FILE *out)
{
    Text line = {0};
    for (size_t i = 0; i < lines->lines.count; i++) {
        text_clear(&line);
        lines_text(lines, i, &line);
        write_line(text_slice(&line), prefix, out);
    }
    text_free(&line);
}

void output_write_verdicts(const Page *page, FILE *out)
{
    Lines lines = {0};
    for (size_t i = 0; i < page->verdicts.count; i++)
        page_describe_verdict(&page->verdicts.items[i], &lines);
    output_write_lines(&lines, "", out);
    lines_free(&lines);
}

/* `row` is SIZE_MAX for the titles. */
static void write_row(Table *table, size_t row, FILE *out)
{
    Text cell = {0};
    Text line = {0};
    for (size_t column = 0; column < table->columns.count; column++) {
        if (row == SIZE_MAX)
            table_title(table, column, &cell);
        else
            table_cell(table, row, column, &cell);
        text_repeat(&line, " ", column ? COLUMN_GAP : 0);
        text_add_slice(&line, text_slice(&cell));
    }
    while (slice_ends(text_slice(&line), " "))
        text_truncate(&line, line.len - 1);
    fprintf(out, "%s\n", text_str(&line));
    text_free(&cell);
    text_free(&line);
}

static void write_table(const Outline *outline, FILE *out)
{
    Table table = table_measure(outline, charset_of_locale());
    write_row(&table, SIZE_MAX, out);
    for (size_t row = 0; row < outline->rows.count && !ferror(out); row++) {
        write_row(&table, row, out);
        Lines detail = {0};
        output_row_detail(outline->page, outline->rows.items[row].id, FOR_PEOPLE, &detail);
        output_write_lines(&detail, "    ", out);
        lines_free(&detail);
    }
    if (outline->hidden)
        fprintf(out, "(%s; --top 0 gives all)\n",
                show_counted((double)outline->hidden, "more row").text);
    table_free(&table);
}

void text_write(const Outline *outline, FILE *out)
{
    const Page *page = outline->page;
    if (*page->subtitle)
        write_line(slice_of(page->subtitle), "", out);
    output_write_lines(&page->headline, "", out);
    if (outline->rows.count || *page->empty)
        fputc('\n', out);
    if (outline->rows.count)
        write_table(outline, out);
    else if (*page->empty)
        write_line(slice_of(page->empty), "", out);
    if (page->verdicts.count)
        fputc('\n', out);
    output_write_verdicts(page, out);
}
