/* Cancels the work on a page, as Esc does in the explorer.
 * usage: cancel every|delay COMMAND ARGUMENT...
 * every: at each point that looks for it. The page is then built again, and must
 *        be the one that it is without a cancel. Prints the number of points.
 * delay: at times spread over the work. Prints the work's ms of processor time, and the most that
 *        passed from a cancel to the end. */
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/loading.h"
#include "model/core/threads.h"
#include "model/core/work.h"
#include "views/registry.h"

enum { DETAILS = 3, MOMENTS = 12 };

/* Each of the first points, and then fewer and fewer. */
static size_t next_point(size_t point)
{
    return point + 1 + point / 16;
}

typedef struct {
    Page *page;
    Outline outline;
} ShownPage;

static void shown_free(ShownPage *shown)
{
    outline_free(&shown->outline);
    page_free(shown->page);
    *shown = (ShownPage){0};
}

/* As in the explorer, a page that is cancelled goes, but it outlives a cancelled detail. */
static void show(ShownPage *shown, const Workspace *workspace, const Query *query, Text *details)
{
    Error error;
    if (!shown->page) {
        shown->page = registry_build(workspace, query, &error);
        if (shown->page)
            shown->outline = outline_build(shown->page, 0, shown->page->screen_depth, NULL);
        if (work_state() != WORK_WANTED) {
            shown_free(shown);
            return;
        }
    }
    const Page *page = shown->page;
    if (!page) {
        fprintf(stderr, "%s\n", error.message);
        exit(2);
    }
    text_clear(details);
    for (size_t i = 0; i < MIN(shown->outline.rows.count, (size_t)DETAILS) && page->rows->detail &&
                       work_state() == WORK_WANTED;
         i++) {
        Lines detail = {0};
        page->rows->detail(page, shown->outline.rows.items[i].id, &detail);
        for (size_t n = 0; n < detail.lines.count; n++) {
            lines_text(&detail, n, details);
            text_add_char(details, '\n');
        }
        lines_free(&detail);
    }
}

enum { CAME_OUT_SAME, CAME_OUT_OTHERWISE = 3, ENDED_BEFORE };

/* Point 0 is for no cancel, and leaves its result in `expected`. */
static int compare_after_cancel(const Workspace *workspace, const Query *query, size_t point,
                                FILE *expected)
{
    ShownPage shown = {0};
    Text details = {0};
    work_set_state_at(WORK_DISCARDED, point);
    show(&shown, workspace, query, &details);
    int outcome = point && work_state() == WORK_WANTED ? ENDED_BEFORE : CAME_OUT_SAME;
    work_set_state(WORK_WANTED);
    show(&shown, workspace, query, &details);
    char *written = NULL;
    size_t size = 0;
    FILE *out = point ? open_memstream(&written, &size) : expected;
    writer_write(writer_named("json"), shown.page, out);
    fputs(text_str(&details), out);
    fclose(out);
    char *before = xmalloc(size + 1, 1);
    if (point && (pread(fileno(expected), before, size + 1, 0) != (ssize_t)size ||
                  memcmp(before, written, size) != 0)) {
        fprintf(stderr, "after a cancel at point %zu:\n%s", point, written);
        outcome = CAME_OUT_OTHERWISE;
    }
    free(before);
    free(written);
    text_free(&details);
    shown_free(&shown);
    return outcome;
}

/* Each in a child, so that it finds nothing read yet. */
static int cancel_at_every_point(const Workspace *workspace, const Query *query)
{
    FILE *expected = tmpfile();
    size_t tried = 0;
    int status = 0;
    for (size_t point = 0; expected && !status; point = next_point(point), tried++) {
        if (fork() == 0)
            exit(compare_after_cancel(workspace, query, point, expected));
        wait(&status);
    }
    if (expected)
        fclose(expected);
    printf("%zu\n", tried - 2);
    return !WIFEXITED(status) || WEXITSTATUS(status) != ENDED_BEFORE;
}

static double processor_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void discard(int signal)
{
    work_set_state(WORK_DISCARDED); /* NOLINT(bugprone-signal-handler): it only sets atomics */
}

/* In a child, so that each attempt finds nothing read yet. 0 is for no cancel. */
static double time_with_cancel(const Workspace *workspace, const Query *query, double after_ms)
{
    int ends[2];
    double ms = 0;
    if (pipe(ends) != 0)
        exit(2);
    if (fork() == 0) {
        long us = (long)(after_ms * 1e3);
        signal(SIGPROF, discard);
        double started = processor_ms();
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {us / 1000000, us % 1000000}}, NULL);
        show(&(ShownPage){0}, workspace, query, &(Text){0});
        ms = processor_ms() - started;
        _exit(write(ends[1], &ms, sizeof ms) != sizeof ms);
    }
    close(ends[1]);
    if (read(ends[0], &ms, sizeof ms) != sizeof ms)
        exit(2);
    close(ends[0]);
    wait(NULL);
    return ms;
}

static int measure_delay(const Workspace *workspace, const Query *query)
{
    double whole = time_with_cancel(workspace, query, 0);
    double worst = 0;
    for (int moment = 0; moment < MOMENTS; moment++) {
        double after = 1 + whole * moment / MOMENTS;
        double delay = time_with_cancel(workspace, query, after) - after;
        worst = MAX(worst, delay);
    }
    printf("%.0f %.0f\n", whole, worst);
    return 0;
}

int main(int argc, char **argv)
{
    Arguments arguments = {0};
    Error error = {"usage: cancel every|delay COMMAND ARGUMENT..."};
    int code = 2;
    threads_use_one();
    Workspace *workspace = argc > 2 && arguments_parse(&arguments, argc - 1, argv + 1, &error)
                               ? loading_run(&arguments, true, NULL, &error)
                               : NULL;
    if (workspace)
        code = (strcmp(argv[1], "every") == 0 ? cancel_at_every_point
                                              : measure_delay)(workspace, &arguments.query);
    else
        fprintf(stderr, "%s\n", error.message);
    workspace_free(workspace);
    arguments_free(&arguments);
    return code;
}
