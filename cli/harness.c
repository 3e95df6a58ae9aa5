#include "cli/harness.h"

#include <string.h>
#include <unistd.h>

#include "cli/batch.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "lab/harness/run.h"
#include "lab/process/child.h"
#include "model/harness/harness.h"

static const Option launches_option = {"launches", VALUE_WHOLE, "N",
                                       .help = "time each mode N times, whatever the plan says"};
/* For the help: the parser knows -o by itself. */
static const Option output_option = {"output", VALUE_TEXT, "DIR",
                                     .help = "with a PLAN, the new results folder; also -o"};

static int report(const Arguments *arguments)
{
    Error error;
    Workspace *workspace = loading_run_aloud(arguments, false, &error);
    int code = workspace ? batch_run(arguments, workspace) : console_report_error(&error);
    workspace_free(workspace);
    return code;
}

static bool check_usage(const Arguments *arguments, bool runs, Error *error)
{
    const char *path = arguments->paths.count == 1 ? arguments->paths.items[0].path : NULL;
    double launches = query_number(&arguments->query, &launches_option, 1);
    if (!path || arguments->paths.items[0].is_base || arguments->program)
        return error_set(error, "usage: clrlens harness PLAN -o DIR, or clrlens harness DIR");
    if (runs && (!arguments->output || strcmp(arguments->output, "-") == 0))
        return error_set(error, "%.800s: to run this plan, name a folder for its results: -o DIR",
                         path);
    if (!runs && query_has(&arguments->query, &launches_option))
        return error_set(error, "%.800s: is not a plan, and --launches is for running one", path);
    if (launches < 1 || launches > HARNESS_MOST_LAUNCHES)
        return error_set(error, "--launches takes a number from 1 to %d", HARNESS_MOST_LAUNCHES);
    if (arguments->writer && arguments->writer->exports_stacks)
        return error_set(error, "`clrlens harness` writes --format text, json, csv or md");
    return true;
}

static int run(const Arguments *arguments)
{
    Error error;
    bool runs = arguments->paths.count == 1 && harness_is_plan(arguments->paths.items[0].path);
    if (!check_usage(arguments, runs, &error))
        return console_report_error(&error);
    if (!runs)
        return report(arguments);
    HarnessRequest request = {.plan = arguments->paths.items[0].path,
                              .folder = arguments->output,
                              .launches =
                                  (size_t)query_number(&arguments->query, &launches_option, 0),
                              .announce = isatty(STDERR_FILENO) ? console_show : NULL};
    bool ok = harness_run(&request, &error);
    child_end_descendants();
    console_show("");
    if (!ok)
        return console_report_error(&error);

    /* The verdicts come from the folder, so that they are those that it gives later. */
    Arguments on_folder = *arguments;
    on_folder.paths.items = &(Argument){arguments->output, false};
    on_folder.output = NULL;
    return report(&on_folder);
}

static const Option *const options[] = {&output_option,  &launches_option, &OPTION_SORT,
                                        &OPTION_REVERSE, &OPTION_TOP,      &OPTION_DETAIL,
                                        &OPTION_SUBJECT, &OPTION_FILTER,   NULL};

const Tool harness_tool = {
    .command = "harness",
    .arguments = "PLAN -o DIR | DIR",
    .purpose = "check that a runtime mode or build is faster, with the same results",
    .options = options,
    .run = run,
    .never_replaces = true,
};
