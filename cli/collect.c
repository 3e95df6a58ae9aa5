#include "cli/collect.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "lab/capture/capture.h"
#include "lab/ipc/processes.h"
#include "lab/ipc/protocol.h"
#include "model/core/clock.h"
#include "model/core/number.h"
#include "views/capture/live.h"

enum { REDRAW_MS = 200, SHORTEST_INTERVAL_MS = 100 };

static const Option profile_option = {"profile", VALUE_TEXT, "NAME,...",
                                      "default, cpu, coverage, gc, alloc, locks, exceptions, "
                                      "requests, awaits, pgo, counters or gcdump",
                                      .repeats = true};
static const Option sampler_option = {"sampler", VALUE_TEXT, "NAME",
                                      .help = "auto (usual), kernel, ptrace, runtime or none"};
static const Option providers_option = {"providers", VALUE_TEXT, "LIST",
                                        "NAME:KEYWORDS:LEVEL:ARGUMENTS, as for dotnet-trace",
                                        .repeats = true};
static const Option counters_option = {"counters", VALUE_TEXT, "NAME,...",
                                       "these EventSources and Meters, with System.Runtime",
                                       .repeats = true};
static const Option every_option = {"every", VALUE_TIME, "TIME",
                                    .help = "how often counters are read; usually 1s"};
static const Option pid_option = {"pid", VALUE_WHOLE, "N", .help = "attach to this process"};
static const Option name_option = {"name", VALUE_TEXT, "NAME",
                                   .help = "attach by name; with a command, the child to trace"};
static const Option listen_option = {"listen", VALUE_TEXT, "URL",
                                     .help = "ws://HOST:PORT/PATH, tcp://HOST:PORT or unix:PATH"};
static const Option origin_option = {"origin", VALUE_TEXT, "ORIGIN",
                                     "also let pages from here connect to ws://", .repeats = true};
static const Option duration_option = {"duration", VALUE_TIME, "TIME",
                                       .help = "stop after this time, such as 10s"};
static const Option delay_option = {"delay", VALUE_TIME, "TIME",
                                    .help = "let the program run this long first"};
static const Option timeout_option = {"timeout", VALUE_TIME, "TIME",
                                      .help = "give up on a runtime that is silent this long"};
static const Option buffer_option = {"buffer", VALUE_WHOLE, "MB",
                                     .help = "the runtime's buffer; usually 256, for gcdump 1024"};

static volatile sig_atomic_t stop_signals, interrupts;

typedef struct {
    bool shows_progress, reads_keys, skips_startup;
    bool entered, announced;
    unsigned refusals_told;
    double next_ms;
} Console;

static void note_signal(int number)
{
    stop_signals = 1;
    interrupts += number == SIGINT;
}

static void read_keys(Console *console)
{
    char typed[256];
    struct pollfd keys = {STDIN_FILENO, POLLIN, 0};
    /* Reading from the background would suspend us. */
    pid_t foreground = console->reads_keys ? tcgetpgrp(STDIN_FILENO) : 0;
    if (!console->reads_keys || (foreground > 0 && foreground != getpgrp()) ||
        poll(&keys, 1, 0) <= 0)
        return;
    ssize_t got = read(STDIN_FILENO, typed, sizeof typed);
    console->entered |=
        got > 0 && (memchr(typed, '\n', (size_t)got) || memchr(typed, '\r', (size_t)got));
    console->reads_keys = !(keys.revents & (POLLHUP | POLLERR | POLLNVAL));
}

static void show_progress(Console *console, const CaptureStatus *status)
{
    if (!console->shows_progress || clock_ms() < console->next_ms)
        return;
    console->next_ms = clock_ms() + REDRAW_MS;
    Text line = {0};
    live_describe_progress(status, &line);
    text_add(&line, status->phase == PHASE_STOPPING ? ""
                    : console->reads_keys           ? " (Enter stops)"
                                                    : " (Ctrl-C stops)");
    console_show(text_str(&line));
    text_free(&line);
}

static CaptureWish watch(void *context, const CaptureStatus *status)
{
    Console *console = context;
    if (!console->announced && *status->address)
        console_say("listening on %s", status->address);
    if (!console->announced && status->exposed)
        console_warn("other machines can connect there; prefer 127.0.0.1 and a tunnel");
    if (!console->announced && console->skips_startup)
        console_warn("a heap dump needs a running program, so startup is not recorded");
    console->announced = true;
    if (console->refusals_told != status->refused_clients)
        console_warn(status->refusal.message);
    console->refusals_told = status->refused_clients;
    read_keys(console);
    show_progress(console, status);
    /* Tools such as timeout send their signal twice, so only a later Ctrl-C abandons. */
    if (status->phase != PHASE_STOPPING && status->phase != PHASE_STARTING)
        interrupts = 0;
    return interrupts > (status->phase == PHASE_STARTING) ? CAPTURE_ABANDON
           : stop_signals || console->entered             ? CAPTURE_STOP
                                                          : CAPTURE_GO_ON;
}

static double milliseconds(const Query *query, const Option *option, double usual)
{
    return query_number(query, option, usual * NS_PER_MS) / NS_PER_MS;
}

bool collect_read_duration(const char *text, double *ms, Error *error)
{
    int64_t ns = 0;
    /* Elsewhere a bare number is in milliseconds, which nobody means here. */
    if (!parse_duration(text, &ns) || ns <= 0 || !text[strspn(text, "0123456789.")])
        return error_set(error, "give a time above 0 with its unit, such as 10s or 2min");
    *ms = (double)ns / NS_PER_MS;
    return true;
}

static bool check_times(const Query *query, Error *error)
{
    static const Option *const options[] = {&duration_option, &delay_option, &timeout_option};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *text = query_text(query, options[i]);
        bool is_none = options[i] != &duration_option && milliseconds(query, options[i], 0) == 0;
        if (text && !is_none && !collect_read_duration(text, &(double){0}, error))
            return error_set(error, "--%s takes a time above 0 with its unit, such as 10s or 2min",
                             options[i]->name);
    }
    return true;
}

/* SAMPLER_CHOICE_COUNT for a name that is none. */
static SamplerChoice sampler_of(const Query *query)
{
    const char *name = query_text(query, &sampler_option);
    SamplerChoice choice = SAMPLE_AUTO;
    while (name && choice < SAMPLER_CHOICE_COUNT && strcmp(name, sampler_choice_name(choice)) != 0)
        choice++;
    return choice;
}

static bool check_usage(const Arguments *arguments, Error *error)
{
    const Query *query = &arguments->query;
    const char *listen = query_text(query, &listen_option);

    int targets = query_has(query, &pid_option) + (listen != NULL) +
                  (arguments->program || query_has(query, &name_option));
    if (arguments->paths.count)
        return error_set(error,
                         "'%.200s': a command to launch goes after --, and the file after -o",
                         arguments->paths.items[0].path);
    if (targets != 1 || (arguments->program && !*arguments->program))
        return error_set(error, "give one of --pid N, --name NAME, --listen URL and -- COMMAND; "
                                "`clrlens ps` lists the processes");
    if (!arguments->output || strcmp(arguments->output, "-") == 0)
        return error_set(error, "name the file to write, as in -o app.nettrace");
    if (arguments->writer && !arguments->writer->holds_verdicts)
        return error_set(error, "`clrlens collect` reports as text, json or md");
    if (query_has(query, &origin_option) && (!listen || !slice_starts(slice_of(listen), "ws")))
        return error_set(error, "--origin needs --listen with a ws:// address");
    if (sampler_of(query) == SAMPLER_CHOICE_COUNT)
        return error_set(
            error, "there is no sampler '%.200s'; choose auto, kernel, ptrace, runtime or none",
            query_text(query, &sampler_option));
    if (!check_times(query, error))
        return false;
    if (milliseconds(query, &every_option, SHORTEST_INTERVAL_MS) < SHORTEST_INTERVAL_MS)
        return error_set(error, "--every takes 100ms or more, such as 5s");
    double buffer_mb = query_number(query, &buffer_option, 1);
    return (buffer_mb >= 1 && buffer_mb <= IPC_LARGEST_BUFFER_MB) ||
           error_set(error, "--buffer takes 1 to %d MB", IPC_LARGEST_BUFFER_MB);
}

static bool read_plan(const Query *query, CapturePlan *plan, Error *error)
{
    static const struct {
        const Option *option;
        bool (*add)(CapturePlan *plan, const char *list, Error *error);
    } parts[] = {{&profile_option, plan_add_profiles},
                 {&providers_option, plan_add_providers},
                 {&counters_option, plan_add_counter_sources}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (size_t n = 0; query_nth(query, parts[i].option, n); n++)
            if (!parts[i].add(plan, query_nth(query, parts[i].option, n), error))
                return false;
    /* A browser serves no requests, and events that walk its stack can overflow it. */
    const char *listen = query_text(query, &listen_option);
    bool is_browser = listen && slice_starts(slice_of(listen), "ws");
    if (!plan->wants_time && !plan->dumps_heap)
        plan_add_profiles(plan, is_browser ? "coverage" : capture_profiles[0].name, error);
    plan->takes_samples |= query_has(query, &sampler_option);
    plan->buffer_mb = (uint32_t)query_number(query, &buffer_option, 0);
    plan_finish(plan, milliseconds(query, &every_option, USUAL_COUNTER_SECONDS * 1e3) / 1e3);
    return true;
}

static bool find_process(const Arguments *arguments, LiveProcesses *found, Error *error)
{
    const Query *query = &arguments->query;
    if (query_has(query, &pid_option))
        return processes_find_pid((uint64_t)query_number(query, &pid_option, 0), found, error);
    return arguments->program || !query_has(query, &name_option) ||
           processes_find_name(query_text(query, &name_option), found, error);
}

static bool capture(const Arguments *arguments, const CapturePlan *plan, const LiveProcess *process,
                    CaptureStatus *status, Error *error)
{
    const Query *query = &arguments->query;
    const char **origins = xcalloc(query->settings.count + 1, sizeof *origins);
    for (size_t n = 0; n < query->settings.count; n++)
        origins[n] = query_nth(query, &origin_option, n);
    CaptureRequest request = {
        .plan = plan,
        .output = arguments->output,
        .process = process,
        .listen = query_text(query, &listen_option),
        .command = arguments->program,
        .origins = origins,
        .name = query_text(query, &name_option),
        .output_to_stderr = arguments->writer && arguments->writer != writer_named("text"),
        .sampler = sampler_of(query),
        .delay_ms = milliseconds(query, &delay_option, 0),
        .duration_ms = milliseconds(query, &duration_option, 0),
        .timeout_ms = milliseconds(query, &timeout_option, 0),
    };
    struct sigaction action = {.sa_handler = note_signal};
    struct sigaction on_hang_up;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup, the capture goes on. */
    if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    Console console = {.shows_progress = isatty(STDERR_FILENO), .reads_keys = isatty(STDIN_FILENO)};
    console.skips_startup = plan->dumps_heap && plan->wants_time && !process;
    bool written = capture_run(&request, &(CaptureWatcher){watch, &console}, status, error);
    console_show("");
    free((void *)origins);
    return written;
}

static int report(const Arguments *arguments, const CaptureStatus *status)
{
    Error error;
    Page *page = live_capture_page(status, arguments->output, &arguments->query);
    writer_write(arguments->writer ? arguments->writer : writer_named("text"), page, stdout);
    int code = verdicts_status(&page->verdicts) == STATUS_INCONCLUSIVE ? EXIT_INCONCLUSIVE : 0;
    if (!output_close(&(OutputFile){.stream = stdout}, &error))
        code = console_report_error(&error);
    for (size_t i = 0; i < page->warnings.count; i++)
        console_warn(page->warnings.items[i].text);
    page_free(page);
    return code;
}

static int run(const Arguments *arguments)
{
    Error error;
    CapturePlan plan = {0};
    LiveProcesses found = {0};
    CaptureStatus status;
    bool written = check_usage(arguments, &error) && read_plan(&arguments->query, &plan, &error) &&
                   find_process(arguments, &found, &error) &&
                   capture(arguments, &plan, found.list.items, &status, &error);
    live_processes_free(&found);
    plan_free(&plan);
    return written ? report(arguments, &status) : console_report_error(&error);
}

const Tool collect_tool = {
    "collect",
    "-o FILE (--pid N | --name NAME | --listen URL | -- COMMAND...)",
    "record a trace from a running, launched or connecting runtime",
    (const Option *const[]){&profile_option, &sampler_option, &providers_option, &counters_option,
                            &every_option, &pid_option, &name_option, &listen_option,
                            &origin_option, &duration_option, &delay_option, &timeout_option,
                            &buffer_option, NULL},
    run,
    .output_format = "nettrace",
};
