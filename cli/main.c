#include <string.h>
#include <unistd.h>

#include "cli/batch.h"
#include "cli/complete.h"
#include "cli/console.h"
#include "cli/explore/explore.h"
#include "cli/explore/tour.h"
#include "cli/help.h"
#include "cli/loading.h"
#include "cli/mibc_output.h"
#include "cli/output_check.h"
#include "cli/output_file.h"
#include "lab/process/spawn.h"
#include "loaders/io/encoding.h"
#include "loaders/io/spool.h"
#include "model/core/suggest.h"
#include "views/cost/estimate.h"
#include "views/cost/view.h"
#include "views/page/display.h"
#include "views/registry.h"
#include "views/study/view.h"

/* A first word that is no file is often a mistyped command. */
static void suggest_command(const Arguments *arguments, Error *error)
{
    const char *word =
        arguments->view || !arguments->paths.count ? "" : arguments->paths.items[0].path;
    if (!*word || strpbrk(word, "./") || access(word, F_OK) == 0)
        return;
    Suggestion suggestion = suggestion_for(word);
    for (const View *const *view = views; *view; view++)
        suggestion_consider(&suggestion, (*view)->command);
    for (const Tool *const *tool = tools; *tool; tool++)
        suggestion_consider(&suggestion, (*tool)->command);
    if (suggestion.best)
        error_set(error, "%.200s: no such file or command; did you mean `clrlens %s`?", word,
                  suggestion.best);
}

/* A study opens on its own gates, unless there is more to show or to judge. */
static bool is_study_alone(const Arguments *arguments, const Workspace *workspace)
{
    bool alone = workspace->study && !arguments->view && arguments->paths.count == 1;
    for (size_t i = 0; i < arguments->query.settings.count; i++)
        alone &= !arguments->query.settings.items[i].option->gate;
    return alone;
}

static int run(Arguments *arguments)
{
    Error error;
    bool explores = arguments_open_explorer(arguments);
    if (arguments->view == &study_view)
        spool_columns();
    Workspace *workspace = loading_run_aloud(
        arguments, explores || (arguments->view && arguments->view->lists_events), &error);
    if (!workspace) {
        suggest_command(arguments, &error);
        return console_report_error(&error);
    }
    if (arguments->view == &cost_view && cost_has_replicates(workspace, &arguments->query))
        query_set(&arguments->query, &OPTION_REPLICATES, "");
    if (is_study_alone(arguments, workspace))
        arguments->query.command = study_view.command;
    if (explores)
        return explore(workspace, arguments, NULL, &error) ? 0 : console_report_error(&error);
    int code = !mibc_output_is_wanted(arguments)                 ? batch_run(arguments, workspace)
               : mibc_output_write(arguments, workspace, &error) ? 0
                                                                 : console_report_error(&error);
    workspace_free(workspace);
    return code;
}

int main(int argc, char **argv)
{
    encoding_use_modules(getenv("CLRLENS_GCONV_PATH")); /* set by the portable launcher */
    unsetenv("CLRLENS_GCONV_PATH");
    spawn_prepare();
    spool_anchor_folder();
    charset_follow_environment();
    if (argc > 1 && strcmp(argv[1], "--complete") == 0) {
        complete_write(argv + 2, stdout);
        return 0;
    }
    Arguments arguments;
    Error error;
    int code = 0;
    bool is_parsed = arguments_parse(&arguments, argc, argv, &error);
    if (is_parsed && (arguments.wants_help || arguments.wants_version)) {
        if (arguments.wants_help)
            help_write(&arguments, stdout);
        else
            puts("clrlens " CLRLENS_VERSION);
        code = output_close(&(OutputFile){.stream = stdout}, &error) ? 0
                                                                     : console_report_error(&error);
    } else if (!is_parsed || !mibc_output_check(&arguments, &error) ||
               !output_check(&arguments, &error)) {
        code = console_report_error(&error);
    } else if (arguments.tool == &tour_tool) {
        code = tour_run(&arguments);
    } else {
        code = arguments.tool ? arguments.tool->run(&arguments) : run(&arguments);
    }
    arguments_free(&arguments);
    return code;
}
