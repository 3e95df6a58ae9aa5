#include "cli/batch.h"

#include <errno.h>
#include <string.h>

static void say(const char *prefix, const char *text)
{
    Lines lines = {0};
    lines_add(&lines, TONE_PLAIN, "%s", text);
    write_lines(&lines, prefix, stderr);
    lines_free(&lines);
}

int report_error(const Error *error)
{
    say("clrlens: ", error->message);
    return EXIT_USAGE;
}

int finish_output(int code)
{
    /* A reader that has seen enough, as head does, leaves the verdict as it is. */
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return code;
    Error error;
    error_set(&error, "cannot write the output: %s; free some space, or send it elsewhere",
              strerror(errno));
    return report_error(&error);
}

int batch_run(const Arguments *arguments, const Workspace *workspace)
{
    static const int exit_codes[] = {
        [STATUS_FAIL] = EXIT_FAILED, [STATUS_INCONCLUSIVE] = EXIT_INCONCLUSIVE};
    Error error;
    Page *page = view_build(workspace, &arguments->query, &error);
    bool ok = page &&
              (!page->lacks_input ||
               error_set(&error, "%s: %s", arguments->paths.items[0].path, page->empty)) &&
              (page->view == views[0] || outline_check_sort(page, &error));
    if (!ok) {
        page_free(page);
        return report_error(&error);
    }
    const Writer *writer = arguments->writer ? arguments->writer : writer_named("text");
    writer_write(writer, page, stdout);
    int code = finish_output(exit_codes[page_status(page)]);
    for (size_t i = 0; i < page->warnings.count && !(page->lists_warnings && writer->usual_top);
         i++)
        say("clrlens: warning: ", page->warnings.items[i].text);
    if (!writer->holds_verdicts)
        write_verdicts(page, stderr);
    page_free(page);
    return code;
}
