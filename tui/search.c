#include "tui/search.h"

#include "model/core/pattern.h"
#include "tui/busy.h"

void search_set_pattern(Search *search, const char *pattern)
{
    text_clear(&search->pattern);
    text_add(&search->pattern, pattern);
    search->matched = false;
}

void search_forget_rows(Search *search)
{
    outline_free(&search->all);
    search->listed = search->matched = false;
}

void search_free(Search *search)
{
    search_forget_rows(search);
    ARRAY_FREE(search->matches);
    text_free(&search->pattern);
}

static bool find_matches(Search *search, const List *list)
{
    busy_begin(WORK_CANCELLED);
    if (!search->listed)
        search->all = list_all_rows(list);
    search->listed = search->matched = true;
    search->matches.count = 0;
    Text scratch = {0};
    for (size_t i = 0; i < search->all.rows.count && work_goes_on(i, search->all.rows.count); i++)
        if (pattern_matches(
                text_str(&search->pattern),
                slice_of(page_identity(search->all.page, search->all.rows.items[i].id, &scratch))))
            ARRAY_PUSH(search->matches, i);
    text_free(&scratch);
    return busy_end();
}

/* Where the cursor's row is among all rows; for one that a search does not see, its parent. */
static size_t position_of_cursor(const Search *search, const List *list)
{
    size_t shown =
        search->all.page->is_tree ? list->cursor : outline_parent(&list->outline, list->cursor);
    for (size_t i = 0; i < search->all.rows.count; i++)
        if (search->all.rows.items[i].id == list->outline.rows.items[shown].id)
            return i;
    return 0;
}

void search_step(Search *search, List *list, SearchStep step, Text *message)
{
    if (!search->pattern.len) {
        text_add(message, "Press / to search.");
        return;
    }
    if (!search->matched && list->outline.page && !find_matches(search, list)) {
        search_forget_rows(search);
        text_add(message, "Cancelled.");
        return;
    }
    size_t count = search->matched ? search->matches.count : 0;
    if (!count) {
        text_add(message, "no match");
        return;
    }
    size_t from = position_of_cursor(search, list) + (step == SEARCH_NEXT);
    size_t match = 0;
    while (match < count && search->matches.items[match] < from)
        match++;
    match = (match + (step == SEARCH_PREVIOUS ? count - 1 : 0)) % count;
    list_reveal(list, &search->all, search->matches.items[match]);
    text_printf(message, "%zu of %zu", match + 1, count);
}
