#include "cli/loading.h"

#include <unistd.h>

#include "cli/pgo_loading.h"
#include "loaders/load.h"
#include "views/progress_text.h"

enum { LINE_WIDTH = 72 };

Workspace *load_arguments(const Arguments *arguments, bool keep_pipes, const Progress *progress,
                          Error *error)
{
    Workspace *workspace = workspace_new();
    for (size_t i = 0; i < arguments->paths.count; i++) {
        const Argument *argument = &arguments->paths.items[i];
        LoadOptions options = {
            .as_base = argument->is_base, .keep_pipes = keep_pipes, .progress = progress};
        if (!load_path(workspace, argument->path, &options, error)) {
            workspace_free(workspace);
            return NULL;
        }
    }
    if (!load_for_pgo(workspace, arguments, progress, error)) {
        workspace_free(workspace);
        return NULL;
    }
    return workspace;
}

static bool report(void *context, const char *path, uint64_t done, uint64_t total)
{
    ProgressText *progress = context;
    if (progress_text_update(progress, path, done, total, "Ctrl-C")) {
        Text line = {0};
        display_add(&line, text_slice(&progress->text), charset_of_locale());
        display_clip(&line, LINE_WIDTH, charset_of_locale());
        fprintf(stderr, "\r%s%*s", text_str(&line), LINE_WIDTH - display_width(text_slice(&line)),
                "");
        text_free(&line);
    }
    return true;
}

Workspace *load_arguments_aloud(const Arguments *arguments, bool keep_pipes, Error *error)
{
    ProgressText text = progress_text_start();
    Progress progress = {report, &text};
    Workspace *workspace =
        load_arguments(arguments, keep_pipes, isatty(STDERR_FILENO) ? &progress : NULL, error);
    if (text.text.len)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    text_free(&text.text);
    return workspace;
}
