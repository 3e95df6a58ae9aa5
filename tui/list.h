/* A cursor on an outline. It is the one widget for every list and tree. */
#pragma once

#include "views/page/outline.h"

typedef struct {
    Outline outline;
    size_t cursor, top;
    /* What list_prepare has done. */
    Lines detail;
    RowId prepared_row;
    size_t prepared_count; /* of the outline's rows then; 0 if it has done nothing */
    size_t read_from, read_until;
    bool has_detail, was_cancelled;
} List;

/* A list's selection and open rows, by name, so that they outlive its page. */
typedef struct {
    Map open;
    uint64_t selected; /* a hash of the names from the first level down */
    RowId selected_id;
    char *identity; /* NULL when nothing was selected */
    size_t screen_row;
} ListPlace;

ListPlace list_place(const List *list);
void list_place_free(ListPlace *place);
/* Lists the page's rows. With a place, it opens and selects what that names, as far as it can. */
List list_build(const Page *page, const ListPlace *place);
void list_free(List *list);

RowId list_selected(const List *list); /* ROOT_ROW when the list is empty */
/* Cells and details may read files, and nothing can show progress while they are drawn. So this
 * first works out the rows within `reach` of the cursor, and if asked the selected row's detail.
 * False if Esc cancelled that, and then until the cursor moves. */
bool list_prepare(List *list, size_t reach, bool with_detail);
void list_open_row(List *list, unsigned levels);
void list_close_row(List *list);
void list_follow_first_child(List *list);
/* Selects a row of `all`, a fully open outline of the same page, opening the rows above it. */
void list_reveal(List *list, const Outline *all, size_t index);
void list_select_named(List *list, const char *identity);
void list_scroll_to_cursor(List *list, size_t height);
/* Every row that a search should see. */
Outline list_all_rows(const List *list);
