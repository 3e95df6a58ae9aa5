#include "cli/explore/cse.h"

#include <string.h>
#include <sys/stat.h>

#include "lab/experiment/control.h"
#include "lab/files/files.h"
#include "lab/process/child.h"
#include "loaders/cse/folder.h"
#include "loaders/load.h"
#include "tui/control.h"
#include "views/cse/view.h"

enum { LOOK_MS = 500 };
#define START_TIMEOUT_NS 60e9

static bool is_own_folder(const CseResults *results)
{
    return results && results->folder && !results->from_table;
}

static bool is_stale(const Input *input)
{
    struct stat status;
    if (!is_own_folder(input->cse) || stat(input->path, &status) != 0)
        return false;
    CseResults *now = cse_results_new();
    cse_folder_attach(now, input->path);
    bool stale = now->live != input->cse->live || now->paused != input->cse->paused ||
                 (uint64_t)status.st_size != input->bytes;
    cse_results_free(now);
    return stale;
}

/* Only the journals are read again: a trace beside them can be large. */
static bool refresh_inputs(void *context, Workspace *workspace, const Progress *progress,
                           Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < workspace->inputs.count; i++) {
        Input *input = workspace->inputs.items[i];
        if (!is_stale(input))
            continue;
        Workspace *fresh = workspace_new();
        ok = load_path(fresh, input->path, &(LoadOptions){0}, error);
        Input *loaded = ok ? fresh->inputs.items[0] : NULL;
        if (loaded && loaded->cse) {
            CseResults *old = input->cse;
            input->cse = loaded->cse;
            input->bytes = loaded->bytes;
            loaded->cse = old;
        }
        workspace_free(fresh);
    }
    return ok;
}

static bool any_input(const Explorer *explorer, bool (*test)(const Input *input))
{
    const Workspace *workspace = explorer_workspace(explorer);
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (test(workspace->inputs.items[i]))
            return true;
    return false;
}

static bool is_live(const Input *input)
{
    return input->cse && input->cse->live;
}

static bool tick(Explorer *explorer)
{
    if (any_input(explorer, is_stale) && !explorer_edit_workspace(explorer, refresh_inputs, NULL))
        return false;
    return any_input(explorer, is_live);
}

void explore_follow_searches(Explorer *explorer)
{
    if (tick(explorer))
        explorer_follow(explorer, (Follower){LOOK_MS, tick});
}

/* Up to date. Without results, if the page is not of a folder that can be run. */
static CseSelection chosen(Explorer *explorer)
{
    explore_follow_searches(explorer);
    CseSelection selection = cse_selection(explorer_page(explorer), explorer_selected(explorer));
    if (is_own_folder(selection.results))
        return selection;
    explorer_say(explorer, "That key needs a folder made by `clrlens experiment PLAN -o DIR`.");
    return (CseSelection){0};
}

static void conclude(Explorer *explorer, bool ok, const char *success, const Error *error)
{
    explore_follow_searches(explorer);
    explorer_say(explorer, "%s", ok ? success : error->message);
}

static bool start_runner(const char *folder, bool retry, Error *error)
{
    Arena arena = {0};
    const char *program = file_own_program(&arena);
    const char *real = file_real_path(folder, &arena);
    const char *words[] = {program ? program : "clrlens", "experiment", real ? real : folder,
                           "--detach", "--retry"};
    ChildRequest request = {
        {words, COUNT_OF(words) - !retry}, .folder = ".", .timeout = START_TIMEOUT_NS};
    request.spares_daemons = true;
    ChildResult result = child_run(&request, &arena);
    const char *said = *result.output ? result.output : result.problem;
    if (result.problem)
        error_set(error, "%.*s", (int)strcspn(said, "\n"), said);
    arena_free(&arena);
    return !result.problem;
}

static void start(Explorer *explorer, void *context)
{
    Error error;
    CseSelection selection = chosen(explorer);
    const CseResults *results = selection.results;
    if (!results)
        return;
    if (results->live) {
        const char *message = results->paused ? "Resumed." : "The search is running already.";
        conclude(explorer, control_pause(results->folder, false, &error), message, &error);
        return;
    }
    /* The folder may be someone else's, and a plan runs commands. */
    bool retry = selection.benchmark && selection.benchmark->error;
    Text question = {0};
    text_printf(&question, "Run the commands of %s%s? (y/n) ",
                slice_file_name(slice_of(results->plan ? results->plan : "its plan")).data,
                retry ? ", retrying what failed" : "");
    if (explorer_confirm(explorer, text_str(&question)))
        conclude(explorer, start_runner(results->folder, retry, &error),
                 "Started. It goes on if you quit.", &error);
    text_free(&question);
}

static void pause_or_resume(Explorer *explorer, void *context)
{
    Error error;
    const CseResults *results = chosen(explorer).results;
    if (!results)
        return;
    const char *message =
        results->paused ? "Resumed." : "Paused; the launches under way will finish.";
    conclude(explorer, control_pause(results->folder, !results->paused, &error), message, &error);
}

static void stop(Explorer *explorer, void *context)
{
    Error error;
    const CseResults *results = chosen(explorer).results;
    if (results)
        conclude(explorer, control_stop(results->folder, &error), "Stopped; & starts it again.",
                 &error);
}

static void queue(Explorer *explorer, void *context)
{
    Error error;
    CseSelection selection = chosen(explorer);
    if (selection.results && !selection.benchmark)
        explorer_say(explorer, "Move to a benchmark first.");
    if (!selection.benchmark)
        return;
    Text mask = {0};
    text_printf(&mask, "%llx", (unsigned long long)selection.mask);
    const char *message = selection.results->live ? "Queued." : "Queued; & starts the search.";
    if (explorer_ask(explorer, "Mask to queue, in hex: ", &mask))
        conclude(explorer,
                 control_queue(selection.results, selection.benchmark, text_str(&mask), &error),
                 message, &error);
    text_free(&mask);
}

const ExplorerKey search_start_key = {MEANS_START, "cse", false, "start or resume the search",
                                      start};
const ExplorerKey search_pause_key = {MEANS_PAUSE, "cse", false,
                                      "pause the search, or let it go on", pause_or_resume};
const ExplorerKey search_stop_key = {MEANS_STOP, "cse", false,
                                     "stop the search; nothing finished is lost", stop};
const ExplorerKey search_queue_key = {MEANS_QUEUE, "cse", false,
                                      "time a mask of your choice next, and in full", queue};
