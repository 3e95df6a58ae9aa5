#include "cli/experiment.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/batch.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "lab/experiment/control.h"
#include "lab/experiment/run.h"
#include "lab/experiment/worker.h"
#include "lab/files/files.h"
#include "lab/process/child.h"
#include "lab/process/spawn.h"
#include "loaders/cse/journal.h"
#include "loaders/io/spool.h"
#include "model/core/clock.h"
#include "model/cse/gates.h"
#include "model/cse/plan.h"
#include "views/cse/view.h"

/* For the help: the parser knows -o by itself. */
static const Option output_option = {"output", VALUE_TEXT, "DIR",
                                     .help = "with a PLAN, its results folder; also -o"};
static const Option budget_option = {"budget", VALUE_WHOLE, "N",
                                     .help = "the most masks to time for each benchmark"};
static const Option retry_option = {"retry", VALUE_NONE,
                                    .help = "run again what failed or was skipped"};
static const Option detach_option = {"detach", VALUE_NONE,
                                     .help = "run in the background, even after you log out"};
static const Option pause_option = {"pause", VALUE_NONE,
                                    .help = "pause the search in DIR, once its launches end"};
static const Option resume_option = {"resume", VALUE_NONE, .help = "end a pause"};
static const Option stop_option = {"stop", VALUE_NONE,
                                   .help = "stop the search in DIR; it can be resumed"};
static const Option queue_option = {"queue", VALUE_TEXT, "MASK",
                                    .help = "time this mask next and in full, whatever the budget"};
static const Option job_option = {"job", VALUE_TEXT, "-",
                                  .help = "internal: run one job of a search, from standard input"};

static int do_job(const char *from)
{
    Error error;
    Arena arena = {0};
    Job job;
    char *line = NULL;
    size_t room = 0;
    bool is_piped = strcmp(from, "-") == 0;
    ssize_t len = is_piped ? getline(&line, &room, stdin) : 0;
    Slice text = is_piped ? (Slice){line, (size_t)MAX(len, 0)} : slice_of(from);
    int code = !job_read(text, &job, &arena, &error) ? console_report_error(&error)
               : worker_run(&job, stdout)            ? 0
                                                     : EXIT_USAGE;
    free(line);
    arena_free(&arena);
    return code;
}

/* A terminal gets one line that is kept up to date, and a log a new line now and then. */
static void show_progress(const char *progress)
{
    enum { MINUTE = 60, LOG_EVERY_S = 10 };
    static double started_ms;
    static long shown_s = -LOG_EVERY_S;
    static uint64_t shown;
    started_ms = started_ms > 0 ? started_ms : clock_ms();
    long seconds = lround(floor((clock_ms() - started_ms) / 1000));
    uint64_t hash = map_hash_bytes(progress, strlen(progress), 0);
    bool on_terminal = isatty(STDERR_FILENO);
    if (on_terminal ? hash == shown && seconds == shown_s
                    : hash == shown || seconds < shown_s + LOG_EVERY_S)
        return;
    shown = hash;
    shown_s = seconds;
    Text line = {0};
    text_printf(&line, "%ld:%02ld, %s", seconds / MINUTE, seconds % MINUTE, progress);
    if (on_terminal)
        console_show(line.data);
    else
        console_say("%s", line.data);
    text_free(&line);
}

static Workspace *load_results(const Arguments *arguments, const char *folder, Error *error)
{
    Arguments on_folder = *arguments;
    on_folder.paths.items = &(Argument){folder, false};
    return loading_run(&on_folder, false, NULL, error);
}

static bool queue_mask(const Arguments *arguments, const char *folder, Error *error)
{
    const Query *query = &arguments->query;
    Workspace *workspace = load_results(arguments, folder, error);
    const CseResults *results = workspace ? workspace->inputs.items[0]->cse : NULL;
    const CseBenchmark *benchmark =
        results ? cse_benchmark_named(results, query_text(query, &OPTION_CSE_BENCHMARK), error)
                : NULL;
    bool ok =
        benchmark && control_queue(results, benchmark, query_text(query, &queue_option), error);
    if (workspace && !results)
        error_set(error, "%.800s: its " CSE_JOURNAL_FILE " is not a journal of results", folder);
    if (ok && !results->live)
        console_warn("no search is running, so the mask waits for `clrlens experiment DIR`");
    workspace_free(workspace);
    return ok;
}

static bool steer(const Arguments *arguments, const char *folder, Error *error)
{
    const Query *query = &arguments->query;
    if (query_has(query, &queue_option))
        return queue_mask(arguments, folder, error);
    if (query_has(query, &stop_option))
        return control_stop(folder, error);
    return control_pause(folder, query_has(query, &pause_option), error);
}

/* The page comes from the folder, so that it is the one that `clrlens cse` gives later. */
static int report(const Arguments *arguments, const char *folder, bool was_stopped)
{
    Error error;
    Workspace *workspace = load_results(arguments, folder, &error);
    if (!workspace)
        return console_report_error(&error);
    Arguments of_view = {.paths = {&(Argument){folder, false}, 1},
                         .writer = arguments->writer,
                         .query = {.command = cse_view.command}};
    for (size_t i = 0; i < arguments->query.settings.count; i++) {
        const Setting *setting = &arguments->query.settings.items[i];
        if (view_option(&cse_view, setting->option->name) == setting->option)
            query_set(&of_view.query, setting->option, setting->value);
    }
    if (!cse_has_ended(workspace->inputs.items[0]->cse))
        query_set(&of_view.query, &OPTION_REQUIRE_FINISHED, "");
    int code = batch_run(&of_view, workspace);
    query_free(&of_view.query);
    workspace_free(workspace);
    return was_stopped && !code ? EXIT_INCONCLUSIVE : code;
}

/* Tells the process that detached us that the run has begun. */
static int started_pipe = -1;

static void leave_terminal(const char *log_path)
{
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(log < 0 ? nothing : log, STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    spool_write_all(started_pipe, slice_of("!"));
    close(started_pipe);
}

/* Returns true in the new process. The old one gets its exit code once the run has begun. */
static bool detach(int *code)
{
    Error error;
    int ends[2];
    char sign = 0;
    pid_t runner = spawn_pipe(ends) ? fork() : -1;
    if (runner < 0) {
        error_set(&error, "cannot start a runner: %s", strerror(errno));
        *code = console_report_error(&error);
        return false;
    }
    close(ends[runner ? 1 : 0]);
    if (runner == 0) {
        setsid();
        started_pipe = ends[1];
        return true;
    }
    *code = read(ends[0], &sign, 1) == 1 ? 0 : EXIT_USAGE;
    return false;
}

static int search(const Arguments *arguments, const char *plan, const char *folder)
{
    const Query *query = &arguments->query;
    bool detaches = query_has(query, &detach_option);
    ExperimentRequest request = {plan,
                                 folder,
                                 (size_t)query_number(query, &budget_option, 0),
                                 query_has(query, &retry_option),
                                 query_text(query, &OPTION_CSE_BENCHMARK),
                                 show_progress,
                                 console_warn,
                                 detaches ? leave_terminal : NULL};
    int code = 0;
    if (detaches && !detach(&code))
        return code;
    Error error;
    bool was_stopped = false;
    bool ok = experiment_run(&request, &was_stopped, &error);
    child_end_descendants();
    console_show("");
    return ok ? report(arguments, folder, was_stopped) : console_report_error(&error);
}

static bool check_usage(const Arguments *arguments, bool has_plan, size_t orders, Error *error)
{
    const Query *query = &arguments->query;
    const char *path = arguments->paths.count == 1 ? arguments->paths.items[0].path : NULL;
    double budget = query_number(query, &budget_option, CSE_LEAST_BUDGET);
    if (!path || arguments->paths.items[0].is_base || arguments->program)
        return error_set(error, "usage: clrlens experiment PLAN -o DIR, or clrlens experiment DIR");
    if (has_plan && !file_exists(path))
        return error_set(error, "%.800s: cannot open: %s; check the path", path, strerror(errno));
    if (orders > 1 || (orders && has_plan))
        return error_set(error,
                         "give one of --pause, --resume, --stop and --queue, and a results folder");
    if (has_plan && (!arguments->output || strcmp(arguments->output, "-") == 0))
        return error_set(error, "%.800s: to run this plan, name a folder for its results: -o DIR",
                         path);
    if (!has_plan && arguments->output)
        return error_set(error, "%.800s: is a folder, and -o goes with a plan", path);
    Text journal = {0};
    text_printf(&journal, "%s/" CSE_JOURNAL_FILE, path);
    bool is_ours = has_plan || file_exists(text_str(&journal));
    text_free(&journal);
    if (!is_ours)
        return error_set(error, "%.800s: holds no search; start one with PLAN -o DIR", path);
    if (budget < CSE_LEAST_BUDGET || budget > CSE_MOST_BUDGET)
        return error_set(error, "--budget takes a number from %d to %d", CSE_LEAST_BUDGET,
                         CSE_MOST_BUDGET);
    if (query_has(query, &detach_option) && query_has_gate(query))
        return error_set(error, "--detach gives no verdict; ask for it later, with `clrlens cse`");
    if (arguments->writer && arguments->writer->exports_stacks)
        return error_set(error, "`clrlens experiment` writes --format text, json, csv or md");
    return true;
}

static int run(const Arguments *arguments)
{
    static const Option *const steering[] = {&pause_option, &resume_option, &stop_option,
                                             &queue_option};
    if (query_has(&arguments->query, &job_option))
        return do_job(query_text(&arguments->query, &job_option));
    Error error;
    struct stat status;
    size_t orders = 0;
    for (size_t i = 0; i < COUNT_OF(steering); i++)
        orders += query_has(&arguments->query, steering[i]);
    const char *path = arguments->paths.count ? arguments->paths.items[0].path : "";
    bool has_plan = stat(path, &status) != 0 || !S_ISDIR(status.st_mode);
    if (!check_usage(arguments, has_plan, orders, &error))
        return console_report_error(&error);
    if (orders)
        return steer(arguments, path, &error) ? 0 : console_report_error(&error);
    return search(arguments, has_plan ? path : NULL, has_plan ? arguments->output : path);
}

static const Option *const options[] = {
    &output_option, &budget_option, &OPTION_REQUIRE_WIN, &retry_option, &detach_option,
    &pause_option,  &resume_option, &stop_option,        &queue_option, &OPTION_CSE_BENCHMARK,
    &OPTION_SORT,   &OPTION_TOP,    &job_option,         NULL};

const Tool experiment_tool = {
    .command = "experiment",
    .arguments = "PLAN -o DIR | DIR",
    .purpose = "search for the CSEs or knobs that make a hot method fastest",
    .options = options,
    .run = run,
    .never_replaces = true,
};
