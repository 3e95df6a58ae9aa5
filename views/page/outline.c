#include "views/page/outline.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "model/core/sort.h"
#include "model/core/work.h"
#include "views/page/options.h"

/* An unknown value has neither, and sorts last. */
typedef struct {
    double number;
    const char *text;
} SortKey;

typedef struct {
    const SortKey *keys;
    int direction;
} Ordering;

bool outline_check_sort(const Page *page, Error *error)
{
    const char *key = query_text(&page->query, &OPTION_SORT);
    if (!key || !page->columns.count || page_column(page, key))
        return true;
    Text keys = {0};
    for (size_t i = 0; i < page->columns.count; i++) {
        text_separate(&keys, ", ");
        text_add(&keys, page->columns.items[i].key);
    }
    error_set(error, "--sort takes %.700s; not '%.200s'", text_str(&keys), key);
    text_free(&keys);
    return false;
}

static int by_key(const void *context, uint32_t left, uint32_t right)
{
    const Ordering *ordering = context;
    const SortKey *a = &ordering->keys[left];
    const SortKey *b = &ordering->keys[right];
    if (a->text && b->text)
        return ordering->direction > 0 ? strcmp(a->text, b->text) : strcmp(b->text, a->text);
    if (!isnan(a->number) && !isnan(b->number))
        return ordering->direction * COMPARE(a->number, b->number);
    return (!a->text && isnan(a->number)) - (!b->text && isnan(b->number));
}

static void sort_rows(const Outline *outline, RowId *rows, size_t count)
{
    Arena copies = {0};
    Text scratch = {0};
    SortKey *keys = xcalloc(count, sizeof *keys);
    uint32_t *order = xcalloc(count, sizeof *order);
    for (size_t i = 0; i < count && work_goes_on(i, count); i++) {
        order[i] = (uint32_t)i;
        Cell cell = outline->sort ? page_cell(outline->page, outline->sort, rows[i], &scratch)
                                  : cell_count(i);
        keys[i] = (SortKey){cell.type == CELL_UNKNOWN || cell.type == CELL_TEXT ? NAN : cell.number,
                            NULL};
        if (cell.type == CELL_TEXT)
            keys[i].text = scratch.len ? arena_strdup(&copies, cell.text) : cell.text;
    }
    sort_ids_while(order, count, by_key, &(Ordering){keys, outline->falling ? -1 : 1},
                   work_goes_on);
    RowId *unsorted = memcpy(keys, rows, count * sizeof *rows);
    for (size_t i = 0; i < count && work_goes_on(i, count); i++)
        rows[i] = unsorted[order[i]];
    free(order);
    free(keys);
    text_free(&scratch);
    arena_free(&copies);
}

void outline_children(const Outline *outline, RowId parent, RowIds *out)
{
    size_t first = out->count;
    page_children(outline->page, parent, out);
    if (out->count > first + 1 && (outline->sort || outline->falling))
        sort_rows(outline, out->items + first, out->count - first);
}

static bool can_open(const Page *page, RowId row)
{
    return page->rows->has_children && page->rows->has_children(page, row);
}

/* Appends the children of `parent` and theirs, without recursion: a call tree can be very deep. */
static size_t append_below(Outline *outline, RowId parent, unsigned depth, size_t top,
                           unsigned deepest, const Opener *opener)
{
    ARRAY(OutlineRow) waiting = {0};
    RowIds children = {0};
    outline_children(outline, parent, &children);
    size_t hidden = top && children.count > top ? children.count - top : 0;
    children.count -= hidden;
    while (work_goes_on(outline->rows.count, outline->rows.count + waiting.count)) {
        while (children.count)
            ARRAY_PUSH(waiting, (OutlineRow){.id = children.items[--children.count],
                                             .depth = (uint16_t)depth});
        if (!waiting.count)
            break;
        OutlineRow row = waiting.items[--waiting.count];
        bool wanted = (opener && opener->should_open(opener->context, &row)) || row.depth < deepest;
        row.open = wanted && row.depth < ALL_LEVELS && can_open(outline->page, row.id);
        ARRAY_PUSH(outline->rows, row);
        depth = row.depth + 1U;
        if (row.open)
            outline_children(outline, row.id, &children);
    }
    ARRAY_FREE(waiting);
    ARRAY_FREE(children);
    return hidden;
}

Outline outline_build(const Page *page, size_t top, unsigned depth, const Opener *opener)
{
    const char *key = query_text(&page->query, &OPTION_SORT);
    Outline outline = {.page = page, .sort = key ? page_column(page, key) : NULL};
    if (!outline.sort && page->sort_key)
        outline.sort = page_column(page, page->sort_key);
    outline.falling = (outline.sort && !outline.sort->left && !outline.sort->rising) !=
                      query_has(&page->query, &OPTION_REVERSE);
    outline.hidden = append_below(&outline, ROOT_ROW, 0, top, depth, opener);
    return outline;
}

void outline_free(Outline *outline)
{
    ARRAY_FREE(outline->rows);
}

bool outline_has_children(const Outline *outline, size_t index)
{
    assert(index < outline->rows.count);
    return can_open(outline->page, outline->rows.items[index].id);
}

void outline_close(Outline *outline, size_t index)
{
    assert(index < outline->rows.count);
    OutlineRow *rows = outline->rows.items;
    size_t end = index + 1;
    while (end < outline->rows.count && rows[end].depth > rows[index].depth)
        end++;
    if (end > index + 1)
        memmove(rows + index + 1, rows + end, (outline->rows.count - end) * sizeof *rows);
    outline->rows.count -= end - index - 1;
    rows[index].open = false;
}

void outline_open(Outline *outline, size_t index, unsigned levels)
{
    assert(index < outline->rows.count);
    OutlineRow parent = outline->rows.items[index];
    if (!can_open(outline->page, parent.id) || parent.depth == ALL_LEVELS)
        return;
    outline_close(outline, index);
    Outline below = {.page = outline->page, .sort = outline->sort, .falling = outline->falling};
    append_below(&below, parent.id, parent.depth + 1U, 0, parent.depth + levels, NULL);
    if (work_state() != WORK_WANTED) {
        outline_free(&below);
        return;
    }
    if (below.rows.count) {
        ARRAY_RESERVE(outline->rows, outline->rows.count + below.rows.count);
        OutlineRow *after = outline->rows.items + index + 1;
        memmove(after + below.rows.count, after, (outline->rows.count - index - 1) * sizeof *after);
        memcpy(after, below.rows.items, below.rows.count * sizeof *after);
        outline->rows.count += below.rows.count;
    }
    outline->rows.items[index].open = true;
    outline_free(&below);
}

size_t outline_parent(const Outline *outline, size_t index)
{
    assert(index < outline->rows.count);
    const OutlineRow *rows = outline->rows.items;
    for (size_t above = index; rows[index].depth > 0 && above-- > 0;)
        if (rows[above].depth < rows[index].depth)
            return above;
    return index;
}
