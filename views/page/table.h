/* Lays out the cells of an outline for people: on the screen, and in text and Markdown. */
#pragma once

#include "views/page/display.h"
#include "views/page/outline.h"
#include "views/page/shown_names.h"

enum { COLUMN_GAP = 2, UNLIMITED_WIDTH = 1 << 20 };

typedef struct {
    const Column *column;
    int width;
} PlacedColumn;

typedef struct {
    const Outline *outline;
    Charset charset;
    bool marks_folds; /* shows + and - on rows that can open */
    bool is_cramped;  /* some cell of the last column does not fit */

    ARRAY(PlacedColumn) columns;
    Text scratch, shown;
    ShownNames names; /* of the rows from `first_named` on */
    size_t first_named;
} Table;

/* Shrinks and drops columns by rank until the last one has room within `width`. Those of rank 1
 * stay while it has its least room. */
Table table_fit(const Outline *outline, int width, Charset charset);
/* Makes each column as wide as its widest cell. */
Table table_measure(const Outline *outline, Charset charset);
/* Sees to it that no two of these rows are cut to the same name. */
void table_tell_names_apart(Table *table, size_t first, size_t count);
void table_free(Table *table);

/* Each replaces `out` with safe text, aligned and no wider than the column. */
void table_title(const Table *table, size_t column, Text *out);
Tone table_cell(Table *table, size_t row, size_t column, Text *out);
