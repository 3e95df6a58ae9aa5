#include "views/output/writer.h"

#include <string.h>

#include "views/page/options.h"

enum { ROWS_FOR_PEOPLE = 30 };

const Writer *writer_named(const char *name)
{
    static const Writer writers[] = {
        {"text", ROWS_FOR_PEOPLE, .holds_verdicts = true, .write = text_write},
        {"json", .holds_verdicts = true, .write = json_write},
        {"csv", .write = csv_write},
        {"md", ROWS_FOR_PEOPLE, .holds_verdicts = true, .write = markdown_write},
        {"folded", .exports_stacks = true, .write = stacks_write_folded},
        {"speedscope", .exports_stacks = true, .write = stacks_write_speedscope},
        {"pprof", .exports_stacks = true, .write = pprof_write},
        {.name = "mibc"},
    };
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (strcmp(writers[i].name, name) == 0)
            return &writers[i];
    return NULL;
}

static bool is_major(void *context, const OutlineRow *row)
{
    const Page *page = *(const Page **)context;
    return !page->rows->is_minor(page, row->id);
}

static Outline rows_to_write(const Writer *writer, const Page *page)
{
    const Query *query = &page->query;
    size_t top =
        (size_t)query_number(query, &OPTION_TOP, page->lists_all ? 0 : (double)writer->usual_top);
    bool prunes = writer->usual_top && top && page->rows && page->rows->is_minor &&
                  !query_has(query, &OPTION_DEPTH);
    if (writer->exports_stacks)
        return (Outline){.page = page};
    Outline outline =
        prunes
            ? outline_build(page, top, 0, &(Opener){is_major, &page})
            : outline_build(page, top,
                            (unsigned)query_number(query, &OPTION_DEPTH, page->open_depth), NULL);
    if (page->is_tree && top && query_has(query, &OPTION_TOP) && outline.rows.count > top) {
        outline.hidden += outline.rows.count - top;
        outline.rows.count = top;
    }
    return outline;
}

void writer_write(const Writer *writer, const Page *page, FILE *out)
{
    Outline outline = rows_to_write(writer, page);
    writer->write(&outline, out);
    outline_free(&outline);
}
