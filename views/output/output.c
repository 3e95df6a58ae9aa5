#include "views/output/output.h"

#include "views/page/options.h"

void output_row_detail(const Page *page, RowId row, Audience audience, Lines *lines)
{
    bool wanted =
        query_has(&page->query, &OPTION_DETAIL) || (audience == FOR_PEOPLE && page->shows_details);
    if (wanted && page->rows->detail)
        page->rows->detail(page, row, lines);
}

bool output_is_nested(const Outline *outline)
{
    return query_number(&outline->page->query, &OPTION_DEPTH, outline->page->open_depth) > 0;
}
