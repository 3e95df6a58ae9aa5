#include "cli/batch.h"

#include <string.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/output_file.h"
#include "views/cost/view.h"
#include "views/registry.h"

static bool check_writer(const Arguments *arguments, const Writer *writer, const Page *page,
                         Error *error)
{
    if (!writer->exports_stacks)
        return page->view == views[0] || outline_check_sort(page, error);
    if (!page->call_tree)
        return error_set(
            error,
            "--format %s writes stacks, which `clrlens %s` does not give; use `clrlens cost`",
            writer->name, page->view->command);
    if (page->inputs.count > 1)
        return error_set(error, "--format %s holds one profile; export each side without --base",
                         writer->name);
    if (query_has(&page->query, &OPTION_COST_CALLERS) ||
        query_has(&page->query, &OPTION_COST_CALLEES))
        return error_set(error,
                         "--format %s writes whole stacks; leave out --callers and --callees",
                         writer->name);
    if (strcmp(writer->name, "pprof") == 0 && !arguments->output && isatty(STDOUT_FILENO))
        return error_set(error, "pprof is a binary format; write it to a file with -o FILE");
    return true;
}

static bool write_page(const Arguments *arguments, const Page *page, Error *error)
{
    const Writer *writer = arguments->writer ? arguments->writer : writer_named("text");
    OutputFile output;
    if (page->lacks_input)
        return error_set(error, "%s: %s", arguments->paths.items[0].path, page->empty);
    if (!check_writer(arguments, writer, page, error) ||
        !output_open(&output, arguments->output, false, error))
        return false;
    writer_write(writer, page, output.stream);
    if (!output_close(&output, error))
        return false;
    for (size_t i = 0; i < page->warnings.count && !(page->lists_warnings && writer->usual_top);
         i++)
        console_warn(page->warnings.items[i].text);
    if (!writer->holds_verdicts || output.file.path)
        output_write_verdicts(page, stderr);
    return true;
}

int batch_run(const Arguments *arguments, const Workspace *workspace)
{
    static const int exit_codes[] = {
        [STATUS_FAIL] = EXIT_FAILED, [STATUS_INCONCLUSIVE] = EXIT_INCONCLUSIVE};
    Error error;
    Page *page = registry_build(workspace, &arguments->query, &error);
    int code = page && write_page(arguments, page, &error)
                   ? exit_codes[verdicts_status(&page->verdicts)]
                   : console_report_error(&error);
    page_free(page);
    return code;
}
