/* One line of a table, split into cells. */
#pragma once

#include "model/core/array.h"
#include "model/core/text.h"

#define NO_COLUMN SIZE_MAX

typedef struct {
    char mark;   /* comma, semicolon or tab */
    bool spaced; /* a comma separates only before a blank, so "6,95" is one cell */
} Separator;

typedef struct {
    Slice text; /* without quotes and padding */
    Slice raw;  /* as in the line */
} TextCell;

/* A zeroed row is empty. Its cells are valid while the line is, and until the next split. */
typedef struct {
    ARRAY(TextCell) cells;
    Text unquoted;
} TextRow;

void text_row_free(TextRow *row);
/* A cell is quoted only if a quote both opens and closes it, so `"Unknown"!0x1` is plain text. */
void text_row_split(TextRow *row, Slice line, Separator separator);
/* Splits a line that should have `columns` cells, and says whether it has. Empty cells past the
 * last are dropped, and spare separators inside brackets, as in Map<K, V>, stay in their cell. */
bool text_row_split_into(TextRow *row, Slice line, Separator separator, size_t columns);
/* Makes one cell of cell `at` and the `count` that follow it. */
void text_row_join(TextRow *row, size_t at, size_t count);
/* Whatever its case, blanks and underscores. */
bool text_row_is_named(Slice cell, const char *name);
/* The first cell with this name, or NO_COLUMN. */
size_t text_row_find(const TextRow *row, const char *name);
/* The separator as `line`, a header, uses it. */
Separator separator_in(Slice line, char mark);

/* Empty for NO_COLUMN. */
static inline Slice text_row_cell(const TextRow *row, size_t column)
{
    return column < row->cells.count ? row->cells.items[column].text : (Slice){"", 0};
}
