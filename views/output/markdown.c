#include <string.h>

#include "model/core/number.h"
#include "views/output/output.h"
#include "views/page/table.h"
#include "views/page/view.h"

static void write_escaped(Slice text, FILE *out)
{
    Text safe = {0};
    display_add(&safe, text, CHARSET_UTF8);
    bool indenting = true;
    for (size_t i = 0; i < safe.len; i++) {
        char c = safe.data[i];
        indenting &= c == ' ';
        if (indenting)
            fputs("&nbsp;", out);
        else if (c == '<' || c == '>' || c == '&' || c == '@')
            fputs(c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : "&#64;", out);
        else
            fprintf(out, "%s%c", strchr("\\`*_[]|~#$", c) ? "\\" : "", c);
    }
    text_free(&safe);
}

static void write_bullets(const Lines *lines, FILE *out)
{
    Text line = {0};
    for (size_t i = 0; i < lines->lines.count; i++) {
        text_clear(&line);
        lines_text(lines, i, &line);
        if (!slice_trim(text_slice(&line)).len)
            continue;
        fputs("- ", out);
        write_escaped(slice_trim(text_slice(&line)), out);
        fputc('\n', out);
    }
    fputs(lines->lines.count ? "\n" : "", out);
    text_free(&line);
}

static void write_table(const Outline *outline, FILE *out)
{
    Table table = table_measure(outline, CHARSET_UTF8);
    Text cell = {0};
    for (size_t column = 0; column < table.columns.count; column++) {
        fputs("| ", out);
        write_escaped(slice_of(table.columns.items[column].column->title), out);
        fputc(' ', out);
    }
    fputs("|\n", out);
    for (size_t column = 0; column < table.columns.count; column++)
        fputs(table.columns.items[column].column->left ? "|---" : "|--:", out);
    fputs("|\n", out);
    for (size_t row = 0; row < outline->rows.count && !ferror(out); row++) {
        for (size_t column = 0; column < table.columns.count; column++) {
            table_cell(&table, row, column, &cell);
            fputs("| ", out);
            write_escaped(table.columns.items[column].column->width ? slice_trim(text_slice(&cell))
                                                                    : text_slice(&cell),
                          out);
            fputc(' ', out);
        }
        fputs("|\n", out);
    }
    if (outline->hidden)
        fprintf(out, "\n%s left out.\n", show_counted((double)outline->hidden, "more row").text);
    fputc('\n', out);
    text_free(&cell);
    table_free(&table);
}

void markdown_write(const Outline *outline, FILE *out)
{
    const Page *page = outline->page;
    fprintf(out, "### %s%s", page->view->title, *page->subtitle ? ": " : "");
    write_escaped(slice_of(page->subtitle), out);
    fputs("\n\n", out);
    for (size_t i = 0; i < page->verdicts.count; i++) {
        const Verdict *verdict = &page->verdicts.items[i];
        fprintf(out, "**%s** `%s` ", status_name(verdict->status), verdict->id);
        write_escaped(slice_of(verdict->reason), out);
        fputs("\n\n", out);
    }
    write_bullets(&page->headline, out);
    if (outline->rows.count) {
        write_table(outline, out);
    } else if (*page->empty) {
        write_escaped(slice_of(page->empty), out);
        fputs("\n\n", out);
    }
    for (size_t row = 0; row < outline->rows.count; row++) {
        Lines detail = {0};
        output_row_detail(page, outline->rows.items[row].id, FOR_PEOPLE, &detail);
        write_bullets(&detail, out);
        lines_free(&detail);
    }
    for (size_t i = 0; i < page->warnings.count; i++) {
        fputs("> Warning: ", out);
        write_escaped(slice_of(page->warnings.items[i].text), out);
        fputs("\n\n", out);
    }
}
