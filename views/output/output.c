#include "views/output/output.h"

#include <string.h>

#include "views/options.h"

enum { ROWS_FOR_PEOPLE = 30 };

const Writer *writer_named(const char *name)
{
    static const Writer writers[] = {
        {"text", ROWS_FOR_PEOPLE, true, write_text},
        {"json", 0, true, write_json},
        {"csv", 0, false, write_csv},
        {"md", ROWS_FOR_PEOPLE, true, write_markdown},
    };
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (strcmp(writers[i].name, name) == 0)
            return &writers[i];
    return NULL;
}

void writer_write(const Writer *writer, const Page *page, FILE *out)
{
    size_t top = (size_t)query_number(&page->query, &OPTION_TOP, (double)writer->usual_top);
    unsigned depth = (unsigned)query_number(&page->query, &OPTION_DEPTH, page->open_depth);
    Outline outline = outline_build(page, top, depth, NULL);
    writer->write(&outline, out);
    outline_free(&outline);
}

void row_detail_if_asked(const Page *page, RowId row, Audience audience, Lines *lines)
{
    bool wanted =
        query_has(&page->query, &OPTION_DETAIL) || (audience == FOR_PEOPLE && page->shows_details);
    if (wanted && page->rows->detail)
        page->rows->detail(page, row, lines);
}

bool outline_is_nested(const Outline *outline)
{
    return query_number(&outline->page->query, &OPTION_DEPTH, outline->page->open_depth) > 0;
}
