#include "lab/browser/browser.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/browser/console_log.h"
#include "lab/browser/page_script.h"
#include "lab/browser/server.h"
#include "lab/browser/site.h"
#include "lab/files/files.h"
#include "loaders/io/spool.h"
#include "model/core/number.h"

/* Under a longer one, the path of Chromium's socket is too long, and it aborts. */
enum { LONGEST_TMPDIR = 40 };

static const char *const flags[] = {
    "--headless", "--disable-gpu", "--no-first-run", "--disable-extensions",
    "--password-store=basic", "--enable-logging=stderr", "--log-level=0",
    /* In spite of the first four, Chromium looks up its maker's hosts as it starts. */
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-quic", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"};
/* Where it writes besides its profile. */
static const char *const folder_variables[] = {"TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME",
                                               "XDG_DATA_HOME"};

typedef ARRAY(const char *) BrowserWords;

typedef struct {
    const ChildRequest *request;
    ConsoleLog log;
    Text output; /* the end of the console's lines that were not taken */
    bool has_thrown, has_enough;
} PageRun;

static bool take_log_line(void *context, Slice line, double time)
{
    PageRun *run = context;
    ConsoleLine found;
    if (!console_log_read(&run->log, line, &found))
        return false;
    if (run->has_thrown || run->has_enough)
        return true;
    run->has_thrown = found.is_uncaught;
    if (!run->request->take_line(run->request->context, found.text, time)) {
        child_keep_output(&run->output, found.text);
        child_keep_output(&run->output, slice_of("\n"));
    }
    return true;
}

static bool is_over(void *context)
{
    PageRun *run = context;
    run->has_enough = run->request->watcher.has_enough(run->request->watcher.context);
    return run->has_enough || run->has_thrown;
}

static const char *address_of(const char *host, const char *name, const char *query, Arena *arena)
{
    Text url = {0};
    text_printf(&url, "http://%s/", host);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        text_printf(&url, (*at < 0x80 && isalnum(*at)) || strchr("-_.", *at) ? "%c" : "%%%02X",
                    *at);
    const char *address = arena_printf(arena, "%s%s", text_str(&url), query);
    text_free(&url);
    return address;
}

static ChildResult run_in(const char *scratch, const char *address, PageRun *run, Arena *arena)
{
    ChildRequest request = *run->request;
    BrowserWords words = {0};
    BrowserWords environment = {0};
    for (size_t i = 0; i < request.words.count; i++)
        ARRAY_PUSH(words, request.words.items[i]);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        ARRAY_PUSH(words, flags[i]);
    /* As root it does not start with its sandbox. */
    if (geteuid() == 0)
        ARRAY_PUSH(words, "--no-sandbox");
    ARRAY_PUSH(words, arena_printf(arena, "--user-data-dir=%s/profile", scratch));
    ARRAY_PUSH(words, address);
    for (size_t i = 0; i < request.environment.count; i++)
        ARRAY_PUSH(environment, request.environment.items[i]);
    for (size_t i = 0; i < COUNT_OF(folder_variables); i++)
        ARRAY_PUSH(environment, arena_printf(arena, "%s=%s", folder_variables[i], scratch));
    request.words = (Strings){words.items, words.count};
    request.environment = (Strings){environment.items, environment.count};
    request.take_line = take_log_line;
    request.takes_errors = true;
    request.context = run;
    request.watcher = (ChildWatcher){.has_enough = is_over, .context = run};
    ChildResult result = child_run(&request, arena);
    ARRAY_FREE(words);
    ARRAY_FREE(environment);
    return result;
}

static ChildResult failure(const char *problem)
{
    return (ChildResult){CHILD_FAILED, problem, .output = ""};
}

/* From how the browser ended to how the page did. */
static ChildResult conclude(ChildResult result, const PageRun *run, const char *missing,
                            Arena *arena)
{
    if (result.end == CHILD_INTERRUPTED)
        return result;
    if (run->has_thrown)
        result = failure("threw an error that its page did not catch");
    else if (run->has_enough)
        result = (ChildResult){.end = CHILD_SUCCEEDED};
    else if (result.end == CHILD_TIMED_OUT)
        result.problem = arena_printf(arena,
                                      "was stopped after %s; a page must end by printing "
                                      "\"clrlens done\"",
                                      show_duration(run->request->timeout).text);
    else if (result.never_started)
        return failure(
            arena_printf(arena, "%s; install Chromium, or name another build of it in \"browser\"",
                         result.problem));
    else
        return (ChildResult){CHILD_FAILED,
                             arena_printf(arena, "lost its browser, which %s",
                                          result.problem ? result.problem : "exited early"),
                             .output = result.output};
    if (result.problem && missing)
        result.problem = arena_printf(arena, "%s (it asked for %s, which is not in its folder)",
                                      result.problem, missing);
    result.output = arena_strdup(arena, text_str(&run->output));
    return result;
}

ChildResult browser_run(const ChildRequest *request, BrowserPage page, Arena *arena)
{
    struct stat status;
    bool is_folder = stat(page.path, &status) == 0 && S_ISDIR(status.st_mode);
    const char *folder =
        file_real_path(is_folder ? page.path : file_folder(page.path, arena), arena);
    const char *name = is_folder ? "" : strrchr(page.path, '/') + 1;
    if (!folder || !site_find(folder, arena_printf(arena, "/%s", name), arena))
        return failure(arena_printf(arena,
                                    "found no page at %s%s; \"page\" names an HTML file, or a "
                                    "folder with an index.html, and no link out of that folder",
                                    page.path, is_folder ? "/index.html" : ""));
    PageServer server;
    Error error;
    if (!server_start(&server, folder, page_script_with(request->environment, arena), arena,
                      &error))
        return failure(arena_printf(arena, "could not serve its page: %s", error.message));
    const char *scratch = child_new_scratch(
        strlen(spool_folder()) <= LONGEST_TMPDIR ? spool_folder() : "/tmp", arena);
    if (!scratch) {
        const char *problem = arena_printf(
            arena, "could not make a folder for the browser: %s; check TMPDIR", strerror(errno));
        server_stop(&server, arena);
        return failure(problem);
    }
    PageRun run = {.request = request};
    ChildResult result =
        run_in(scratch, address_of(server.host, name, page.query, arena), &run, arena);
    result = conclude(result, &run, server_stop(&server, arena), arena);
    text_free(&run.output);
    return result;
}
