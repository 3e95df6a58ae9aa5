#include "cli/loading.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/pgo_loading.h"
#include "cli/study_loading.h"
#include "loaders/copies.h"
#include "loaders/native/symbols.h"
#include "views/cost/view.h"
#include "views/runtime/view.h"
#include "views/study/view.h"

/* A PDB, a binary or a map that is named beside a trace serves it, as --symbols would. */
static bool load_arguments(Workspace *workspace, const Arguments *arguments, LoadOptions options,
                           Error *error)
{
    ARRAY(const char *) places = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < arguments->symbol_places.count; i++) {
        const char *place = arena_strdup(&workspace->arena, arguments->symbol_places.items[i]);
        ARRAY_PUSH(workspace->symbol_places, place);
        ARRAY_PUSH(places, place);
        ok = access(place, R_OK) == 0 ||
             error_set(error, "--symbols %.800s: %s; name a folder, an archive or a file", place,
                       strerror(errno));
    }
    for (size_t i = 0; i < arguments->paths.count; i++)
        if (symbols_are_at(arguments->paths.items[i].path))
            ARRAY_PUSH(places, arguments->paths.items[i].path);
    options.symbol_places = (SymbolPlaces){places.items, places.count};
    ARRAY(Argument) waiting = {0};
    for (size_t i = 0; ok && i < arguments->paths.count; i++) {
        options.as_base = arguments->paths.items[i].is_base;
        const char *path = arguments->paths.items[i].path;
        bool alone = arguments->paths.count == 1;
        StudyKind kind = study_kind_of(path, alone && arguments->view == &study_view);
        if (!kind) {
            ARRAY_PUSH(waiting, (Argument){path, options.as_base});
        } else if (alone && arguments->symbol_places.count) {
            ok = error_set(
                error, "%s: a study names its own symbols; give them as \"symbols\" there", path);
        } else {
            ok = load_paths(workspace, waiting.items, waiting.count, &options, error) &&
                 study_loading_of_path(workspace, path, kind, &options, error);
            waiting.count = 0;
        }
    }
    ok = ok && load_paths(workspace, waiting.items, waiting.count, &options, error);
    ARRAY_FREE(waiting);
    ARRAY_FREE(places);
    if (!workspace->study)
        copies_remove_reports(workspace);
    return ok;
}

Workspace *loading_run(const Arguments *arguments, bool keep_pipes, const Progress *progress,
                       Error *error)
{
    Workspace *workspace = workspace_new();
    LoadOptions options = {.keep_pipes = keep_pipes, .progress = progress};
    /* The explorer, in which any pane may follow, keeps pipes. */
    const Query *query = &arguments->query;
    bool is_gc = arguments->view == &gc_view;
    options.needs = (EventNeeds){
        .is_narrow = (is_gc || arguments->view == &cost_view) && !keep_pipes,
        .measure = is_gc ? "alloc" : query_text(query, &OPTION_COST_MEASURE),

        .activities = query_has(query, &OPTION_INTERVAL) || query_has(query, &OPTION_TRACED_CASE)};
    if (!load_arguments(workspace, arguments, options, error) ||
        !pgo_loading_run(workspace, arguments, progress, error)) {
        workspace_free(workspace);
        return NULL;
    }
    return workspace;
}

bool loading_check_readable_again(const char *path, Error *error)
{
    struct stat status;
    bool is_pipe = strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
    return !is_pipe ||
           error_set(error, "%s: a pipe cannot be read again; save it to a file and open that",
                     path);
}

static bool report(void *context, const char *path, uint64_t done, uint64_t total)
{
    ProgressText *progress = context;
    if (progress_text_update(progress, path, done, total, "Ctrl-C"))
        console_show(text_str(&progress->text));
    return true;
}

const Progress *loud_progress_start(LoudProgress *loud)
{
    *loud = (LoudProgress){progress_text_start(), {report, &loud->text}};
    return isatty(STDERR_FILENO) ? &loud->progress : NULL;
}

void loud_progress_end(LoudProgress *loud)
{
    console_show("");
    text_free(&loud->text.text);
}

Workspace *loading_run_aloud(const Arguments *arguments, bool keep_pipes, Error *error)
{
    LoudProgress loud;
    Workspace *workspace = loading_run(arguments, keep_pipes, loud_progress_start(&loud), error);
    loud_progress_end(&loud);
    return workspace;
}
