/* A page's rows as one sorted list, in which an open row is followed by its children. */
#pragma once

#include "views/page/page.h"

typedef struct {
    RowId id;
    uint16_t depth;
    bool open;
} OutlineRow;

/* Asked about every row in order, as it is listed. */
typedef struct {
    bool (*should_open)(void *context, const OutlineRow *row);
    void *context;
} Opener;

typedef struct {
    const Page *page;
    const Column *sort; /* NULL for the rows' own order */
    bool falling;
    size_t hidden; /* first-level rows past the limit */
    ARRAY(OutlineRow) rows;
} Outline;

/* Fails, listing the keys, when --sort names no column of the page. */
bool outline_check_sort(const Page *page, Error *error);
/* Sorted as the query says, with `top` first-level rows (0 for all), open to `depth` levels
 * and wherever the opener, which may be NULL, says so. */
Outline outline_build(const Page *page, size_t top, unsigned depth, const Opener *opener);
void outline_free(Outline *outline);

bool outline_has_children(const Outline *outline, size_t index);
void outline_open(Outline *outline, size_t index, unsigned levels);
void outline_close(Outline *outline, size_t index);
size_t outline_parent(const Outline *outline, size_t index); /* the row itself at the first level */
/* Appends the children of a row in sorted order. */
void outline_children(const Outline *outline, RowId parent, RowIds *out);
