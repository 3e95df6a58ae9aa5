/* Loads a file cut at every offset, or with each byte changed, and writes every page of it.
 * usage: damage cut|flip FILE SCRATCH-FILE
 * Prints "offset events truncated" for each attempt, or "offset refused". */
#include <stdio.h>
#include <string.h>

#include "loaders/load.h"
#include "views/output/writer.h"
#include "views/registry.h"

static void write_page(const Workspace *workspace, const View *view, const char *option_name,
                       const char *value, FILE *sink)
{
    const Option *option = view_option(view, option_name);
    if (!option)
        return;
    Error error;
    Query query = {.command = view->command};
    query_set(&query, option, value);
    query_set(&query, &OPTION_DETAIL, "");
    Page *page = registry_build(workspace, &query, &error);
    if (page)
        writer_write(writer_named("text"), page, sink);
    page_free(page);
    query_free(&query);
}

static void attempt(const char *path, Slice bytes, size_t offset, FILE *sink)
{
    FILE *file = fopen(path, "w");
    if (!file || fwrite(bytes.data, 1, bytes.len, file) != bytes.len || fclose(file) != 0)
        exit(1);
    Error error;
    Workspace *workspace = workspace_new();
    if (load_path(workspace, path, &(LoadOptions){0}, &error)) {
        const Input *input = workspace->inputs.items[0];
        printf("%zu %llu %d\n", offset,
               input->trace ? (unsigned long long)input->trace->event_count : 0,
               input->quality.truncated);
        for (const View *const *view = views; *view; view++) {
            write_page(workspace, *view, "depth", "1", sink);
            write_page(workspace, *view, "event", "*", sink);
            write_page(workspace, *view, "tree", "", sink);
        }
    } else {
        printf("%zu refused\n", offset);
    }
    workspace_free(workspace);
}

int main(int argc, char **argv)
{
    static char bytes[1 << 16];
    FILE *file = argc == 4 ? fopen(argv[2], "r") : NULL;
    if (!file)
        return 2;
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    FILE *sink = fopen("/dev/null", "w");
    bool cuts = strcmp(argv[1], "cut") == 0;
    for (size_t offset = 0; sink && offset < size + cuts; offset++) {
        char change = (char)(cuts ? 0 : offset % 3 ? 0xFF : 1 << offset % 7);
        bytes[offset] = (char)(bytes[offset] ^ change);
        attempt(argv[3], (Slice){bytes, cuts ? offset : size}, offset, sink);
        bytes[offset] = (char)(bytes[offset] ^ change);
    }
    return sink ? fclose(sink) : 2;
}
