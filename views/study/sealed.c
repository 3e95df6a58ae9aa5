#include "views/study/sealed.h"

#include "model/core/number.h"
#include "views/page/view.h"

/* The files come first, then the variables. */
static const SealedFile *file_at(const Page *page, RowId row)
{
    const SealedContents *contents = page->state;
    return row < contents->files.count ? &contents->files.items[row] : NULL;
}

static const SealedVariable *variable_at(const Page *page, RowId row)
{
    const SealedContents *contents = page->state;
    return file_at(page, row) ? NULL : &contents->variables.items[row - contents->files.count];
}

static const char *name_at(const Page *page, RowId row, Text *scratch)
{
    return file_at(page, row) ? file_at(page, row)->path : variable_at(page, row)->name;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const SealedVariable *variable = variable_at(page, row);
    Cell cell = cell_text(name_at(page, row, scratch));
    return variable ? cell_shown_as(cell, scratch, "%s=%s, in %s", variable->name, variable->value,
                                    variable->file)
                    : cell;
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    return cell_text(file_at(page, row) ? file_at(page, row)->role : "variable");
}

FIELDS_OF(file_at)
FIELDS_OF(variable_at)

Page *study_sealed_page(const SealedContents *contents, const char *path, const Query *query)
{
    static const View view = {.command = "bundle", .title = "Bundle"};
    static const RowSource rows = {.identity = name_at};
    static const Column columns[] = {
        {"kind", "Role", get_kind, .width = 10, .left = true, .help = "why the bundle holds it"},
        {"bytes", "Size", FIELD(CELL_BYTES, file_at, bytes), .width = 9,
         .help = "its size before compression"},
        {"name", "File or variable", get_name, .left = true,
         .help = "a file in the bundle, or an environment variable that a plan in it sets"},
        {"value", "Value", TEXT_FIELD(variable_at, value), .width = 1, .audience = FOR_SCRIPTS},
        {"file", "File", TEXT_FIELD(variable_at, file), .width = 1, .audience = FOR_SCRIPTS},
    };
    Page *page = page_new(&view, NULL, query);
    *(SealedContents *)page_new_state(page, sizeof *contents, NULL) = *contents;
    page->row_count = contents->files.count + contents->variables.count;
    page->rows = &rows;
    page->lists_all = true;
    page_add_columns(page, columns, COUNT_OF(columns));
    page_add_fact(page, "path", cell_text(path));
    page_add_fact(page, "digest", cell_text(contents->digest));
    page_add_fact(page, "files", cell_count(contents->files.count));
    page_add_fact(page, "study_status", cell_text(status_name(contents->status)));
    page_add_fact(page, "variables", cell_count(contents->variables.count));
    lines_add_fact(&page->headline, "Sealed", "%s, with %s", path,
                   show_counted((double)contents->files.count, "file").text);
    if (contents->variables.count)
        lines_extend(&page->headline, TONE_DOUBT,
                     " and %s; check those for secrets before you share it",
                     show_counted((double)contents->variables.count, "environment value").text);
    lines_add_fact(&page->headline, "Result", "%s", status_name(contents->status));
    lines_add_fact(&page->headline, "Digest", "%s", contents->digest);
    for (size_t i = 0; i < contents->links_left_out.count; i++)
        page_warn(
            page, "bundle.link-left-out",
            "%s is a link that leads out of its folder, and was left out; to seal it, name it "
            "in \"attach\"",
            contents->links_left_out.items[i]);
    return page;
}
