#include "cli/ps.h"

#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "lab/ipc/processes.h"
#include "views/capture/live.h"

static int run(const Arguments *arguments)
{
    Error error;
    OutputFile output;
    Writer writer = *(arguments->writer ? arguments->writer : writer_named("text"));
    writer.usual_top = 0;
    if (arguments->paths.count || arguments->program || writer.exports_stacks) {
        error_set(&error, "usage: clrlens ps [--format text|json|csv|md] [-o FILE]");
        return console_report_error(&error);
    }
    /* The list holds command lines. */
    if (!output_open(&output, arguments->output, true, &error))
        return console_report_error(&error);
    LiveProcesses processes = {0};
    processes_find(&processes);
    processes_ask(&processes);
    Page *page = live_processes_page(&processes, &arguments->query);
    writer_write(&writer, page, output.stream);
    page_free(page);
    live_processes_free(&processes);
    return output_close(&output, &error) ? 0 : console_report_error(&error);
}

const Tool ps_tool = {"ps", "", "list the running .NET processes", (const Option *const[]){NULL},
                      .run = run};
