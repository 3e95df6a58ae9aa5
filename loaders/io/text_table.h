/* A table as a tool, a spreadsheet or a paste leaves it: commas, semicolons or tabs, quoted or not,
 * under a title, with blank rows, and with its columns in any order. */
#pragma once

#include "loaders/io/line_reader.h"
#include "loaders/io/local_number.h"
#include "loaders/io/text_row.h"

enum { MOST_TITLE_LINES = 12 };

typedef bool (*HeaderTest)(const TextRow *row);

typedef struct {
    LineReader *lines;
    Separator separator;
    TextRow header, row;
    NumberLocale locale;
    bool failed; /* text_table_next met a row that does not fit the header */
    Text header_line;
    size_t opening_bar, closing_bar; /* the columns that have one, or NO_COLUMN */
} TextTable;

/* Reads up to and including the first line that passes the test. Free the table either way. */
bool text_table_open(TextTable *table, LineReader *lines, HeaderTest is_header);
void text_table_free(TextTable *table);
/* Whether the first bytes of a file hold such a table. */
bool text_table_recognise(Slice head, HeaderTest is_header);
/* The column with the first of these names that the header has, or NO_COLUMN. NULL ends them. */
size_t text_table_column(const TextTable *table, const char *const *names);
/* Fails if two columns have the name of this one, since they could differ. */
bool text_table_check_unique(const TextTable *table, size_t column, Error *error);

/* Moves to the next row of data, past blank rows, # comments, repeated headers and a spreadsheet's
 * Total. False at the end, or with `failed` and the error set. */
bool text_table_next(TextTable *table, Error *error);
/* A number of the current row that is not negative; 0 for NO_COLUMN. */
bool text_table_amount(TextTable *table, size_t column, NumberKind kind, LocalNumber *number,
                       Error *error);

/* Whether a line opens a Markdown code block: what follows is quoted in a document. */
bool text_table_is_code_fence(Slice line);
