#include "tui/list.h"

#include <string.h>

#include "tui/busy.h"
#include "views/page/options.h"

/* Naming a row can take a microsecond, so further down the selection is found only by its id. */
enum { MOST_ROWS_NAMED = 150000 };

/* Hashes each row's name into its parent's, as the rows go by in order. */
typedef struct {
    const Page *page;
    ARRAY(uint64_t) by_depth;
    Text scratch;
} PathHasher;

static uint64_t hash_path(PathHasher *hasher, const OutlineRow *row)
{
    const char *identity = page_identity(hasher->page, row->id, &hasher->scratch);
    hasher->by_depth.count = MIN(hasher->by_depth.count, row->depth);
    uint64_t hash = map_hash_bytes(identity, strlen(identity),
                                   hasher->by_depth.count ? ARRAY_LAST(hasher->by_depth) : 0);
    ARRAY_PUSH(hasher->by_depth, hash);
    return hash;
}

static void hasher_free(PathHasher *hasher)
{
    ARRAY_FREE(hasher->by_depth);
    text_free(&hasher->scratch);
}

ListPlace list_place(const List *list)
{
    ListPlace place = {.screen_row = list->cursor - MIN(list->top, list->cursor),
                       .selected_id = list_selected(list)};
    PathHasher hasher = {.page = list->outline.page};
    for (size_t i = 0; i < list->outline.rows.count; i++) {
        const OutlineRow *row = &list->outline.rows.items[i];
        if (row->open)
            map_put(&place.open, hash_path(&hasher, row), 0);
        /* Whoever is at the top wants to see what comes first, whatever that becomes. */
        if (i == list->cursor && i > 0) {
            place.selected = hash_path(&hasher, row);
            place.identity = xstrdup(page_identity(hasher.page, row->id, &hasher.scratch));
        }
    }
    hasher_free(&hasher);
    return place;
}

void list_place_free(ListPlace *place)
{
    map_free(&place->open);
    free(place->identity);
    *place = (ListPlace){0};
}

typedef struct {
    const ListPlace *place;
    PathHasher hasher;
    size_t seen, found;
    bool found_exactly;
} Restorer;

static bool was_open(void *context, const OutlineRow *row)
{
    Restorer *restorer = context;
    const ListPlace *place = restorer->place;
    size_t index = restorer->seen++;
    if (!place->open.count && (!place->identity || restorer->found_exactly))
        return false;
    if (!place->open.count && index >= MOST_ROWS_NAMED && row->id != place->selected_id)
        return false;
    uint64_t hash = hash_path(&restorer->hasher, row);
    /* Rows can share a name; the one that kept its id too is the best guess. */
    if (place->identity && hash == place->selected &&
        (restorer->found == SIZE_MAX || row->id == place->selected_id)) {
        restorer->found = index;
        restorer->found_exactly = row->id == place->selected_id;
    }
    return map_get(&place->open, hash) != NO_ID;
}

static size_t top_of(const Page *page)
{
    return (size_t)query_number(&page->query, &OPTION_TOP, 0);
}

static void select_named(List *list, const char *identity);

List list_build(const Page *page, const ListPlace *place)
{
    static const ListPlace nowhere;
    Restorer restorer = {.place = place ? place : &nowhere, .hasher.page = page, .found = SIZE_MAX};
    unsigned depth = (unsigned)query_number(&page->query, &OPTION_DEPTH, page->screen_depth);
    List list = {.outline =
                     outline_build(page, top_of(page), depth, &(Opener){was_open, &restorer})};
    hasher_free(&restorer.hasher);
    if (restorer.found != SIZE_MAX)
        list.cursor = restorer.found;
    else if (restorer.place->identity && page->names_methods)
        select_named(&list, restorer.place->identity);
    list.top = list.cursor - MIN(restorer.place->screen_row, list.cursor);
    return list;
}

void list_free(List *list)
{
    outline_free(&list->outline);
    lines_free(&list->detail);
    *list = (List){0};
}

RowId list_selected(const List *list)
{
    return list->cursor < list->outline.rows.count ? list->outline.rows.items[list->cursor].id
                                                   : ROOT_ROW;
}

static void read_rows(List *list, size_t from, size_t until)
{
    const Page *page = list->outline.page;
    Text scratch = {0};
    for (size_t at = from; at < until && work_state() == WORK_WANTED; at++) {
        if (at >= list->read_from && at < list->read_until)
            continue;
        outline_has_children(&list->outline, at);
        for (size_t i = 0; i < page->columns.count; i++)
            if (page->columns.items[i].title && page->columns.items[i].audience != FOR_SCRIPTS)
                page_cell(page, &page->columns.items[i], list->outline.rows.items[at].id, &scratch);
    }
    text_free(&scratch);
    list->read_from = from;
    list->read_until = until;
}

bool list_prepare(List *list, size_t reach, bool with_detail)
{
    const Page *page = list->outline.page;
    size_t count = list->outline.rows.count;
    RowId row = list_selected(list);
    bool has_same_rows = list->prepared_count == count;
    if (row == ROOT_ROW ||
        (has_same_rows && list->prepared_row == row && (list->has_detail || !with_detail)))
        return !list->was_cancelled;
    if (!has_same_rows || list->was_cancelled)
        list->read_until = 0;
    list->prepared_row = row;
    list->prepared_count = count;
    list->has_detail = with_detail;
    lines_free(&list->detail);
    busy_begin(WORK_DISCARDED);
    read_rows(list, list->cursor - MIN(list->cursor, reach), MIN(list->cursor + reach, count));
    if (with_detail && page->rows->detail)
        page->rows->detail(page, row, &list->detail);
    list->was_cancelled = !busy_end();
    if (list->was_cancelled) {
        lines_free(&list->detail);
        lines_add(&list->detail, TONE_PLAIN, "Cancelled");
        lines_add(&list->detail, TONE_QUIET,
                  "Some figures may be missing. To try again, move to another row.");
    }
    return !list->was_cancelled;
}

static bool has_child_below(const List *list)
{
    const OutlineRow *row = &list->outline.rows.items[list->cursor];
    return list->cursor + 1 < list->outline.rows.count && row[1].depth > row->depth;
}

static void open_at_cursor(List *list, unsigned levels)
{
    busy_begin(WORK_CANCELLED);
    outline_open(&list->outline, list->cursor, levels);
    busy_end();
}

void list_open_row(List *list, unsigned levels)
{
    if (list_selected(list) == ROOT_ROW)
        return;
    if (levels == 1 && has_child_below(list))
        list->cursor++;
    else
        open_at_cursor(list, levels);
}

void list_close_row(List *list)
{
    if (list_selected(list) == ROOT_ROW)
        return;
    if (list->outline.rows.items[list->cursor].open)
        outline_close(&list->outline, list->cursor);
    else
        list->cursor = outline_parent(&list->outline, list->cursor);
}

void list_follow_first_child(List *list)
{
    busy_begin(WORK_CANCELLED);
    for (; list_selected(list) != ROOT_ROW; list->cursor++) {
        if (!list->outline.rows.items[list->cursor].open)
            outline_open(&list->outline, list->cursor, 1);
        if (!has_child_below(list))
            break;
    }
    busy_end();
}

void list_reveal(List *list, const Outline *all, size_t index)
{
    RowIds path = {0};
    for (size_t at = index;; at = outline_parent(all, at)) {
        ARRAY_PUSH(path, all->rows.items[at].id);
        if (all->rows.items[at].depth == 0)
            break;
    }
    for (size_t at = 0; at < list->outline.rows.count && path.count; at++) {
        if (list->outline.rows.items[at].id != ARRAY_LAST(path))
            continue;
        list->cursor = at;
        if (--path.count && !list->outline.rows.items[at].open)
            outline_open(&list->outline, at, 1);
    }
    ARRAY_FREE(path);
}

Outline list_all_rows(const List *list)
{
    const Page *page = list->outline.page;
    return outline_build(page, top_of(page), page->is_tree ? ALL_LEVELS : 0, NULL);
}

/* In a tree a name is in many places, and the heaviest is the one worth seeing. */
static size_t find_named(const Outline *outline, const char *identity)
{
    const Page *page = outline->page;
    const Column *weight =
        page->is_tree && page->sort_key ? page_column(page, page->sort_key) : NULL;
    Text scratch = {0};
    size_t found = outline->rows.count;
    double heaviest = 0;
    for (size_t at = 0; at < outline->rows.count && (weight || found == outline->rows.count);
         at++) {
        RowId row = outline->rows.items[at].id;
        if (!work_goes_on(at, outline->rows.count))
            return outline->rows.count;
        if (strcmp(page_identity(page, row, &scratch), identity) != 0)
            continue;
        double value = weight ? page_cell(page, weight, row, &scratch).number : 0;
        if (found == outline->rows.count || value > heaviest) {
            found = at;
            heaviest = value;
        }
    }
    text_free(&scratch);
    return found;
}

static void select_named(List *list, const char *identity)
{
    size_t at = find_named(&list->outline, identity);
    if (at < list->outline.rows.count) {
        list->cursor = at;
    } else if (list->outline.page->is_tree) {
        Outline all = list_all_rows(list);
        at = find_named(&all, identity);
        if (at < all.rows.count && work_state() == WORK_WANTED)
            list_reveal(list, &all, at);
        outline_free(&all);
    }
}

void list_select_named(List *list, const char *identity)
{
    busy_begin(WORK_CANCELLED);
    select_named(list, identity);
    busy_end();
}

void list_scroll_to_cursor(List *list, size_t height)
{
    size_t count = list->outline.rows.count;
    height = MAX(height, 1U);
    if (list->cursor < list->top)
        list->top = list->cursor;
    else if (list->cursor >= list->top + 2 * height)
        list->top = list->cursor - height / 2;
    else if (list->cursor >= list->top + height)
        list->top = list->cursor + 1 - height;
    list->top = MIN(list->top, count - MIN(count, height));
}
