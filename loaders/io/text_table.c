#include "loaders/io/text_table.h"

#include <string.h>

bool text_table_is_code_fence(Slice line)
{
    line = slice_trim(line);
    return slice_starts(line, "```") || slice_starts(line, "~~~");
}

/* PerfView puts a bar at either end of the rows that it copies, and a spreadsheet keeps them in
 * their cells. The header shows which those are. */
static void strip_bars(TextTable *table, TextRow *row)
{
    for (size_t i = 0; i < row->cells.count; i++) {
        Slice *text = &row->cells.items[i].text;
        bool is_header = row == &table->header;
        if ((is_header || i == table->opening_bar) && slice_take_prefix(text, "| "))
            table->opening_bar = i;
        if ((is_header || i == table->closing_bar) && slice_ends(*text, " |")) {
            text->len--;
            table->closing_bar = i;
        }
        if (i == table->opening_bar || i == table->closing_bar)
            *text = slice_trim(*text);
    }
}

static bool take_header(TextTable *table, Slice line, HeaderTest is_header)
{
    text_clear(&table->header_line);
    text_add_slice(&table->header_line, line);
    for (const char *mark = ",;\t"; *mark; mark++) {
        TextRow *header = &table->header;
        table->separator = separator_in(line, *mark);
        text_row_split(header, text_slice(&table->header_line), (Separator){.mark = *mark});
        table->opening_bar = table->closing_bar = NO_COLUMN;
        strip_bars(table, header);
        while (header->cells.count && !ARRAY_LAST(header->cells).text.len)
            header->cells.count--;
        if (header->cells.count && is_header(header))
            return true;
    }
    return false;
}

bool text_table_open(TextTable *table, LineReader *lines, HeaderTest is_header)
{
    *table = (TextTable){.lines = lines};
    Slice line;
    for (int titles = 0; titles <= MOST_TITLE_LINES && line_reader_next_filled(lines, &line);
         titles++) {
        if (titles && text_table_is_code_fence(line))
            break;
        if (take_header(table, line, is_header))
            return true;
    }
    return false;
}

void text_table_free(TextTable *table)
{
    text_row_free(&table->header);
    text_row_free(&table->row);
    text_free(&table->header_line);
}

bool text_table_recognise(Slice head, HeaderTest is_header)
{
    TextTable table;
    LineReader lines = line_reader_of_bytes(head);
    bool found = text_table_open(&table, &lines, is_header);
    text_table_free(&table);
    line_reader_free(&lines);
    return found;
}

size_t text_table_column(const TextTable *table, const char *const *names)
{
    size_t column = NO_COLUMN;
    for (; *names && column == NO_COLUMN; names++)
        column = text_row_find(&table->header, *names);
    return column;
}

bool text_table_check_unique(const TextTable *table, size_t column, Error *error)
{
    Slice name = text_row_cell(&table->header, column);
    for (size_t i = 0; name.len && i < table->header.cells.count; i++)
        if (i != column && slice_equal(text_row_cell(&table->header, i), name))
            return line_error(error, table->lines->number,
                              "two columns are named '%.*s', which is ambiguous; remove one",
                              EXCERPT(name));
    return true;
}

static bool holds_no_data(const TextTable *table)
{
    const TextRow *row = &table->row;
    size_t filled = 0;
    size_t as_header = 0;
    size_t first = NO_COLUMN;
    for (size_t i = 0; i < row->cells.count; i++) {
        Slice cell = text_row_cell(row, i);
        if (cell.len && filled++ == 0)
            first = i;
        as_header += cell.len && slice_equal(cell, text_row_cell(&table->header, i));
    }
    if (filled == as_header)
        return true;
    Slice label = text_row_cell(row, first);
    if (slice_starts(label, "# ") || slice_is(label, "#") || text_table_is_code_fence(label))
        return true;
    if (label.len > strlen("Grand Total") ||
        (text_row_find(row, "Total") != first && text_row_find(row, "Grand Total") != first))
        return false;
    /* A function can be named Total too, but a sum has no other text in its row. */
    LocalNumber number;
    for (size_t i = first + 1; i < row->cells.count; i++)
        if (text_row_cell(row, i).len &&
            !local_number_parse(text_row_cell(row, i), NUMBER_ANY, &number))
            return false;
    return true;
}

bool text_table_next(TextTable *table, Error *error)
{
    Slice line;
    size_t columns = table->header.cells.count;
    while (line_reader_next_filled(table->lines, &line)) {
        bool fits = text_row_split_into(&table->row, line, table->separator, columns);
        if (table->opening_bar != NO_COLUMN || table->closing_bar != NO_COLUMN)
            strip_bars(table, &table->row);
        if (holds_no_data(table))
            continue;
        if (fits)
            return true;
        table->failed = true;
        size_t count = table->row.cells.count;
        return line_error(
            error, table->lines->number, "%zu field%s where the header has %zu; %s", count,
            count == 1 ? "" : "s", columns,
            count < columns ? "complete or remove the line"
            : table->separator.mark == ','
                ? "a comma in a number or a name is ambiguous here: quote such fields, or save the "
                  "table with semicolons or tabs"
                : "quote the fields that hold the separator");
    }
    return false;
}

bool text_table_amount(TextTable *table, size_t column, NumberKind kind, LocalNumber *number,
                       Error *error)
{
    *number = (LocalNumber){{0, 0}};
    if (column == NO_COLUMN)
        return true;
    char name[48] = "";
    Slice title = text_row_cell(&table->header, column);
    Slice cell = text_row_cell(&table->row, column);
    memcpy(name, title.data, MIN(title.len, sizeof name - 1));
    if (!number_locale_read(&table->locale, table->lines->number, name, cell, kind, number, error))
        return false;
    if (number->by_mark[0] < 0 || number->by_mark[1] < 0)
        return line_error(error, table->lines->number,
                          "%s is negative, as in a difference of two profiles; export each one "
                          "and compare them with --base",
                          name);
    return true;
}
