#include "cli/explore/capture.h"

#include <ctype.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/collect.h"
#include "lab/capture/capture.h"
#include "lab/ipc/processes.h"
#include "loaders/load.h"
#include "model/core/clock.h"
#include "tui/control.h"
#include "views/capture/form.h"
#include "views/capture/live.h"
#include "views/cost/options.h"

enum { REDRAW_MS = 100, PATIENCE_AT_QUIT_MS = 5000, LONGEST_NAME = 100 };

typedef struct {
    Explorer *explorer;
    CaptureForm form;
    double duration_ms;
    CaptureStatus status;
    double drawn_ms;
    double grew_ms; /* when the file last grew, or we were last not quitting */
    uint64_t bytes;
} Dialogue;

/* NULL when the user goes back. */
static const LiveProcess *pick_process(Explorer *explorer, LiveProcesses *processes)
{
    for (int key = 'R'; key != EXPLORER_ESCAPE;
         key = explorer_wait(explorer, "\rR", EXPLORER_FOREVER)) {
        if (key == EXPLORER_ENTER && processes->list.count)
            return &processes->list.items[explorer_selected(explorer)];
        explorer_uncover(explorer);
        live_processes_free(processes);
        processes_find(processes);
        processes_ask(processes);
        Page *page = live_processes_page(processes, &(Query){.command = "ps"});
        bool has_files = explorer_workspace(explorer)->inputs.count;
        if (!has_files)
            lines_add(&page->headline, TONE_QUIET, "%s",
                      "To open files, run `clrlens PATH...`; `clrlens --help` lists the commands.");
        explorer_cover(explorer, page,
                       has_files ? "Enter capture  R refresh  / search  Esc back"
                                 : "Enter capture  R refresh  / search  q quit");
    }
    return NULL;
}

static void name_file(CaptureForm *form)
{
    char date[sizeof "-20000101-000000"] = "";
    struct tm now;
    if (localtime_r(&(time_t){time(NULL)}, &now))
        strftime(date, sizeof date, "-%Y%m%d-%H%M%S", &now);
    Text stem = {0};
    for (const char *c = form->process->name; *c && stem.len < LONGEST_NAME; c++)
        text_add_char(&stem, isalnum((unsigned char)*c) || (*c == '.' && stem.len) ? *c : '_');
    text_clear(&form->path);
    text_printf(&form->path, "%s%s.nettrace", text_str(&stem), date);
    for (int n = 2; access(text_str(&form->path), F_OK) == 0; n++) {
        text_clear(&form->path);
        text_printf(&form->path, "%s%s-%d.nettrace", text_str(&stem), date, n);
    }
    text_free(&stem);
}

static void ask_duration(Dialogue *dialogue)
{
    Error error;
    Text *duration = &dialogue->form.duration;
    explorer_ask(dialogue->explorer, "Stop after, such as 10s: ", duration);
    dialogue->duration_ms = 0;
    if (duration->len &&
        !collect_read_duration(text_str(duration), &dialogue->duration_ms, &error)) {
        explorer_say(dialogue->explorer, "%s", error.message);
        text_clear(duration);
    }
}

static CaptureWish watch(void *context, const CaptureStatus *status)
{
    Dialogue *dialogue = context;
    Explorer *explorer = dialogue->explorer;
    if (status->bytes != dialogue->bytes || !explorer_is_quitting(explorer))
        dialogue->grew_ms = clock_ms();
    dialogue->bytes = status->bytes;
    if (explorer_is_quitting(explorer))
        return clock_ms() - dialogue->grew_ms > PATIENCE_AT_QUIT_MS ? CAPTURE_ABANDON
                                                                    : CAPTURE_STOP;
    if (clock_ms() - dialogue->drawn_ms < REDRAW_MS)
        return CAPTURE_GO_ON;
    dialogue->drawn_ms = clock_ms();
    bool records = status->phase == PHASE_RECORDING;
    explorer_cover(explorer, capture_progress_page(&dialogue->form, status),
                   records ? "Enter stop and open" : "Esc cancel");
    int key = explorer_wait(explorer, "\r", 0);
    return key == EXPLORER_ESCAPE && !records && !explorer_is_quitting(explorer) ? CAPTURE_ABANDON
           : key                                                                 ? CAPTURE_STOP
                                                                                 : CAPTURE_GO_ON;
}

static bool record(Dialogue *dialogue, Error *error)
{
    const CaptureForm *form = &dialogue->form;
    const char *path = text_str(&form->path);
    if (!*path || strcmp(path, "-") == 0)
        return error_set(error, "The trace needs a file; press o to name it.");
    if (access(path, F_OK) == 0)
        return error_set(error, "%.800s is there already; press o to name another file.", path);
    Text profiles = {0};
    CapturePlan plan = {0};
    capture_form_add_profiles(form, &profiles);
    bool written =
        plan_add_profiles(&plan, text_str(&profiles), error) &&
        (!form->counters.len || plan_add_counter_sources(&plan, text_str(&form->counters), error));
    plan_finish(&plan, USUAL_COUNTER_SECONDS);
    CaptureRequest request = {&plan, path, form->process, .duration_ms = dialogue->duration_ms};
    written = written &&
              capture_run(&request, &(CaptureWatcher){watch, dialogue}, &dialogue->status, error);
    plan_free(&plan);
    text_free(&profiles);
    return written;
}

/* True once a trace is written; false when the user goes back. */
static bool set_up_and_record(Dialogue *dialogue)
{
    Explorer *explorer = dialogue->explorer;
    CaptureForm *form = &dialogue->form;
    Error error;
    name_file(form);
    for (int key = 0; key != EXPLORER_ESCAPE;
         key = explorer_wait(explorer, "\r otc", EXPLORER_FOREVER)) {
        unsigned selected = key ? 1U << explorer_selected(explorer) : 0;
        if (key == ' ') {
            form->marked ^= selected;
        } else if (key == 'o') {
            explorer_ask(explorer, "File: ", &form->path);
        } else if (key == 't') {
            ask_duration(dialogue);
        } else if (key == 'c') {
            explorer_ask(explorer, "Also record the counters of (meter or EventSource names): ",
                         &form->counters);
        } else if (key == EXPLORER_ENTER) {
            form->marked = form->marked ? form->marked : selected;
            if (record(dialogue, &error))
                return true;
            explorer_say(explorer, "%s", error.message);
        }
        explorer_cover(explorer, capture_form_page(form),
                       "Enter record  Space combine  t time  o file  c counters  Esc back");
    }
    return false;
}

static bool load_trace(void *context, Workspace *workspace, const Progress *progress, Error *error)
{
    return load_path(workspace, context, &(LoadOptions){.progress = progress}, error);
}

static void land(const Dialogue *dialogue, Arguments *arguments)
{
    static const Option *const of_other_traces[] = {SCOPE_OPTIONS, &OPTION_FILTER};
    Explorer *explorer = dialogue->explorer;
    const CaptureForm *form = &dialogue->form;
    char *path = arena_strdup(&arguments->arena, text_str(&form->path));
    if (!explorer_edit_workspace(explorer, load_trace, path))
        return;
    ARRAY_PUSH(arguments->paths, (Argument){path, false});
    size_t first = 0;
    while (!(form->marked >> first & 1))
        first++;
    Query query = query_copy(explorer_query(explorer));
    query.command = form->profiles[first].command;
    for (size_t i = 0; i < COUNT_OF(of_other_traces); i++)
        query_unset(&query, of_other_traces[i]);
    query_set(&query, &OPTION_SUBJECT, path);
    query_unset(&query, &OPTION_COST_MEASURE);
    if (form->profiles[first].measure)
        query_set(&query, &OPTION_COST_MEASURE, form->profiles[first].measure);
    if (!explorer_apply(explorer, query))
        return;
    Text counts = {0};
    const char *shortfall = dialogue->status.shortfall.message;
    live_describe_counts(&dialogue->status, &counts);
    explorer_say(explorer, "Wrote %s: %s%s%s", path, text_str(&counts), *shortfall ? "; but " : "",
                 shortfall);
    text_free(&counts);
}

static void capture(Explorer *explorer, void *context)
{
    LiveProcesses processes = {0};
    Dialogue dialogue = {explorer, {.profiles = capture_profiles}, .duration_ms = 0};
    bool written = false;
    while (!written && !explorer_is_quitting(explorer) &&
           (dialogue.form.process = pick_process(explorer, &processes)))
        written = set_up_and_record(&dialogue);
    explorer_uncover(explorer);
    if (written && !explorer_is_quitting(explorer))
        land(&dialogue, context);
    else if (!explorer_workspace(explorer)->inputs.count)
        explorer_quit(explorer);
    text_free(&dialogue.form.path);
    text_free(&dialogue.form.duration);
    text_free(&dialogue.form.counters);
    live_processes_free(&processes);
}

const ExplorerKey capture_key = {MEANS_CAPTURE, .hinted = true,
                                 .help = "capture from a live process, and open the result",
                                 .run = capture};
