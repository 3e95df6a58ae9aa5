#include "lab/capture/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "lab/capture/launch.h"
#include "lab/capture/outcome.h"
#include "lab/capture/port.h"
#include "lab/capture/sampling.h"
#include "lab/ipc/protocol.h"
#include "model/core/clock.h"
#include "model/core/number.h"

enum {
    TICK_MS = 50,
    USUAL_TIMEOUT_MS = 60000,
    LAST_WORD_MS = 1000,    /* for what a runtime or a command is about to do anyway */
    HEAP_SILENCE_MS = 5000, /* ends a dump whose collection is never said to end */
    HEAP_DELAY_MS = 1000,
    USUAL_BUFFER_MB = 256,
    HEAP_BUFFER_MB = 1024,
};

typedef struct {
    const CaptureRequest *request;
    CaptureStatus *status;
    Error *error;
    bool failed; /* with `error` set */
    Recording *recording;
    Port *port; /* NULL when attaching */
    Launch launch;
    CaptureSampling sampling;
    bool is_of_coreclr; /* on this machine */

    IpcCommand collect_command;
    Text message;
    uint64_t session;
    Link *stream, *stop;
    CaptureWish wish;
    double phase_ms; /* when the phase began */
    double heard_ms; /* the same, or when bytes last came */
    double program_ended_ms;
} Capture;

static void enter(Capture *capture, CapturePhase phase)
{
    capture->status->phase = phase;
    capture->phase_ms = capture->heard_ms = clock_ms();
}

PRINTF_LIKE(2, 3) static void fail(Capture *capture, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(capture->error->message, sizeof capture->error->message, format, args);
    va_end(args);
    capture->failed = true;
    enter(capture, PHASE_DONE);
}

static double timeout_of(const Capture *capture)
{
    return capture->request->timeout_ms > 0 ? capture->request->timeout_ms : USUAL_TIMEOUT_MS;
}

static bool is_silent(const Capture *capture)
{
    return clock_ms() - capture->heard_ms > timeout_of(capture);
}

static bool program_is_gone(const Capture *capture)
{
    return capture->status->program_ended && clock_ms() - capture->program_ended_ms > LAST_WORD_MS;
}

/* In a browser build with AOT code, MethodJittingStarted walks the stack, which compiles a method,
 * and so on until the stack overflows. Nothing tells such a build from other browser builds. */
static const uint32_t *left_out_of(const Capture *capture, const Provider *provider)
{
    static const uint32_t jitting_started[] = {145, 0};
    if (capture->port && port_is_web(capture->port))
        return provider_reports_jitting(provider) ? jitting_started : NULL;
    return capture->is_of_coreclr ? plan_needless_events(capture->request->plan, provider) : NULL;
}

/* Only version 5 can leave events out. */
static IpcCommand first_command(const Capture *capture)
{
    const Providers *providers = &capture->request->plan->providers;
    for (size_t i = 0; i < providers->list.count; i++)
        if (left_out_of(capture, &providers->list.items[i]))
            return IPC_COLLECT_TRACING_5;
    return IPC_COLLECT_TRACING_2;
}

static bool prepare_collect(Capture *capture, IpcCommand command)
{
    const CapturePlan *plan = capture->request->plan;
    uint32_t usual_mb = plan->dumps_heap ? HEAP_BUFFER_MB : USUAL_BUFFER_MB;
    capture->collect_command = command;
    Providers providers = {0};
    for (size_t i = 0; i < plan->providers.list.count; i++) {
        Provider provider = plan->providers.list.items[i];
        provider.left_out = left_out_of(capture, &provider);
        providers_add(&providers, provider);
    }
    if (capture->status->sampler == SAMPLE_BY_RUNTIME)
        providers_add(&providers, (Provider){RUNTIME_SAMPLER, .level = 4});
    bool ok = ipc_request_collect(command, &providers, plan->buffer_mb ? plan->buffer_mb : usual_mb,
                                  &capture->message, capture->error);
    providers_free(&providers);
    return ok;
}

/* Sends the message on a connection of its own. NULL when there is none to be had. */
static Link *send_message(Capture *capture)
{
    Link *link =
        capture->port ? port_take(capture->port) : link_connect(capture->request->process->socket);
    if (link)
        link_send(link, text_slice(&capture->message));
    return link;
}

static void await_runtime(Capture *capture)
{
    const CaptureRequest *request = capture->request;
    if (!capture->port || port_has_runtime(capture->port))
        enter(capture, PHASE_STARTING);
    else if (request->name && program_is_gone(capture))
        fail(capture, "%.200s started no .NET process named '%.200s'; check --name",
             request->command[0], request->name);
    else if (program_is_gone(capture))
        fail(capture,
             "%.200s ended with code %d, and no .NET runtime connected; it must be .NET 5 or "
             "later, without DOTNET_EnableDiagnostics=0",
             request->command[0], capture->status->program_exit_code);
    else if (capture->wish != CAPTURE_GO_ON || (request->timeout_ms > 0 && is_silent(capture)))
        fail(capture, "no runtime connected, so nothing was written; %s",
             request->listen
                 ? "set its DOTNET_DiagnosticPorts to our address, and start it after us"
                 : "check that the command starts .NET 5 or later");
}

static void read_collect_reply(Capture *capture)
{
    IpcReply reply = {0};
    uint64_t pid = capture->status->pid;
    IpcParse parse = ipc_parse_reply(text_slice(&capture->stream->inbox), &reply);
    if (parse == PARSE_SHORT && !capture->stream->closed)
        return;
    capture->session = cursor_u64(&reply.payload);
    if (parse == PARSE_SHORT) {
        fail(capture, "process %" PRIu64 " hung up before the session began; see if it runs", pid);
    } else if (parse == PARSE_FOREIGN || (!reply.refused && reply.payload.failed)) {
        fail(capture, "process %" PRIu64 " does not answer as a .NET runtime does", pid);
    } else if (reply.code == IPC_UNKNOWN_COMMAND &&
               capture->collect_command != IPC_COLLECT_TRACING) {
        /* Every browser runtime knows version 5. */
        prepare_collect(capture, capture->collect_command == IPC_COLLECT_TRACING_5
                                     ? IPC_COLLECT_TRACING_2
                                     : IPC_COLLECT_TRACING);
        link_free(capture->stream);
        capture->stream = NULL;
    } else if (reply.refused || !capture->session) {
        fail(capture, "process %" PRIu64 " refused the session (0x%08X): %s", pid, reply.code,
             ipc_refusal_text(reply.code));
    } else {
        link_consume(capture->stream, reply.size);
        ipc_request_stop(capture->session, &capture->message);
        enter(capture, PHASE_RECORDING);
    }
}

static double delay_of(const Capture *capture)
{
    /* A runtime that has not started ignores the request for a heap dump. */
    bool needs_delay = capture->port && capture->request->plan->dumps_heap;
    return capture->request->delay_ms <= 0 && needs_delay ? HEAP_DELAY_MS
                                                          : capture->request->delay_ms;
}

/* The session's providers depend on it. */
static void choose_sampler(Capture *capture)
{
    const CaptureRequest *request = capture->request;
    pid_t pid = capture->port ? port_process(capture->port) : (pid_t)request->process->pid;
    capture->is_of_coreclr = pid && sampler_suits(pid);
    capture->failed =
        !sampling_begin(&capture->sampling, request, pid, capture->status, capture->error) ||
        !prepare_collect(capture, first_command(capture));
    /* Only of CoreCLR do we know that it gives what it is asked for. */
    if (capture->is_of_coreclr)
        recording_note_providers(capture->recording, &request->plan->providers);
    capture->heard_ms = clock_ms();
    if (capture->failed)
        enter(capture, PHASE_DONE);
}

static void start_session(Capture *capture)
{
    uint64_t pid = capture->status->pid;
    if (delay_of(capture) > 0 && capture->port)
        port_resume(capture->port);
    if (capture->stream)
        read_collect_reply(capture);
    bool is_delayed = clock_ms() - capture->phase_ms < delay_of(capture);
    if (!is_delayed && !capture->sampling.has_chosen)
        choose_sampler(capture);
    if (capture->status->phase != PHASE_STARTING)
        return;
    if (is_delayed && !capture->stream)
        capture->heard_ms = clock_ms();
    else if (!capture->stream &&
             (!capture->port || delay_of(capture) <= 0 || port_resume(capture->port)) &&
             !(capture->stream = send_message(capture)) && !capture->port) {
        fail(capture, "process %" PRIu64 ": cannot connect: %s; see if it runs, and as which user",
             pid, strerror(errno));
        return;
    }
    if (capture->wish == CAPTURE_ABANDON || (capture->wish == CAPTURE_STOP && !capture->stream))
        fail(capture, "stopped before the session began, so nothing was written");
    else if (!capture->stream && program_is_gone(capture))
        fail(capture, "the program ended before the session began; shorten --delay");
    else if (is_silent(capture))
        fail(capture,
             "process %" PRIu64 " gave no answer in %s; see if it is paused, or raise --timeout",
             pid, show_duration(timeout_of(capture) * NS_PER_MS).text);
}

static CaptureEnding reason_to_stop(const Capture *capture)
{
    const CaptureStatus *status = capture->status;
    const CapturePlan *plan = capture->request->plan;
    double duration = capture->request->duration_ms;
    bool dump_is_over = status->heap_dumped || is_silent(capture) ||
                        (status->heap_objects && clock_ms() - capture->heard_ms > HEAP_SILENCE_MS);
    if (status->write_errno)
        return ENDING_UNWRITABLE;
    if (capture->wish != CAPTURE_GO_ON)
        return ENDING_ASKED;
    if (duration > 0 && status->elapsed_ms >= duration)
        return ENDING_DURATION;
    if (plan->dumps_heap && !plan->wants_time && dump_is_over)
        return status->heap_objects ? ENDING_DUMPED : ENDING_SILENT;
    return ENDING_NONE;
}

static void end_trace(Capture *capture, CaptureEnding ending)
{
    CaptureStatus *status = capture->status;
    status->ending = ending;
    sampling_end(&capture->sampling, capture->recording, status);
    bool by_itself = ending == ENDING_EXITED || ending == ENDING_DIED;
    enter(capture, by_itself && capture->launch.pid ? PHASE_LINGERING : PHASE_DONE);
}

static void record(Capture *capture)
{
    CaptureStatus *status = capture->status;
    Link *stream = capture->stream;
    bool resumed = !capture->port || port_resume(capture->port);
    sampling_add(&capture->sampling, text_slice(&stream->inbox), capture->recording, status);
    capture->heard_ms = stream->inbox.len ? clock_ms() : capture->heard_ms;
    link_consume(stream, stream->inbox.len);
    if (status->phase == PHASE_RECORDING) {
        status->elapsed_ms = clock_ms() - capture->phase_ms;
        status->ending = status->whole ? ENDING_NONE : reason_to_stop(capture);
        if (status->ending)
            enter(capture, PHASE_STOPPING);
    }
    bool stopping = status->phase == PHASE_STOPPING;
    if (stopping)
        sampling_stop(&capture->sampling);
    /* The first bytes show that the runtime has started far enough to give rundown. */
    if (stopping && !capture->stop && resumed && (status->bytes || status->write_errno))
        capture->stop = send_message(capture);
    bool stop_is_answered = capture->stop && (capture->stop->closed || capture->stop->inbox.len);
    bool is_quiet = clock_ms() - capture->heard_ms > LAST_WORD_MS;
    /* Without its socket a runtime can go on sending for ever. One that exits sends rundown. */
    bool is_out_of_reach = stopping && !capture->stop && status->bytes && !status->rundown_events &&
                           clock_ms() - capture->phase_ms > timeout_of(capture);
    if (is_out_of_reach && !status->whole)
        error_set(&status->shortfall, "the runtime could not be asked to stop; see if it is "
                                      "paused, or its socket was removed");
    if (status->whole && (!capture->stop || stop_is_answered || is_quiet))
        end_trace(capture, stopping ? status->ending : ENDING_EXITED);
    else if (!status->whole && stream->closed)
        end_trace(capture, ENDING_DIED);
    else if (!status->whole && capture->wish == CAPTURE_ABANDON)
        end_trace(capture, ENDING_ABANDONED);
    else if (is_out_of_reach ||
             (stopping && (is_silent(capture) || (status->write_errno && stop_is_answered))))
        end_trace(capture, ENDING_SILENT);
}

/* The command may start more runtimes, and each waits to be resumed. */
static void linger(Capture *capture)
{
    double duration = capture->request->duration_ms;
    double elapsed = capture->status->elapsed_ms + clock_ms() - capture->phase_ms;
    bool is_over =
        capture->wish != CAPTURE_GO_ON || (duration > 0 && elapsed > duration + LAST_WORD_MS);
    if (capture->status->program_ended || is_over)
        enter(capture, PHASE_DONE);
}

static void wait_and_pump(Capture *capture)
{
    PollSet set = {0};
    link_watch(capture->stream, &set);
    link_watch(capture->stop, &set);
    if (capture->port)
        port_watch(capture->port, &set);
    poll(set.items, set.count, TICK_MS);
    ARRAY_FREE(set);
    link_pump(capture->stream);
    link_pump(capture->stop);
    if (capture->port)
        port_pump(capture->port);
    if (!capture->status->program_ended) {
        launch_check(&capture->launch, capture->status);
        capture->program_ended_ms = clock_ms();
    }
}

static void advance(Capture *capture)
{
    const CaptureStatus *status = capture->status;
    if (status->phase == PHASE_WAITING)
        await_runtime(capture);
    if (status->phase == PHASE_STARTING)
        start_session(capture);
    if (status->phase == PHASE_RECORDING || status->phase == PHASE_STOPPING)
        record(capture);
    if (status->phase == PHASE_LINGERING)
        linger(capture);
}

static bool reach_target(Capture *capture)
{
    const CaptureRequest *request = capture->request;
    CaptureStatus *status = capture->status;
    if (request->process) {
        status->pid = request->process->pid;
        return true;
    }
    Listener *listener = request->listen
                             ? listener_open(request->listen, request->origins, capture->error)
                             : launch_listen(&capture->launch, capture->error);
    if (!listener)
        return false;
    capture->port = port_new(listener, request->name, status);
    status->exposed = listener->exposed;
    snprintf(status->address, sizeof status->address, "%s",
             request->listen ? listener->address : "");
    return request->listen ||
           launch_start(&capture->launch, request->command, listener,
                        request->output_to_stderr ? STDERR_FILENO : STDOUT_FILENO, capture->error);
}

static void leave_target(Capture *capture)
{
    CaptureStatus *status = capture->status;
    link_free(capture->stream);
    link_free(capture->stop);
    capture->stream = capture->stop = NULL;
    /* A runtime that is not ours must not be left suspended. */
    double until = clock_ms() + LAST_WORD_MS;
    while (capture->request->listen && capture->port && port_has_runtime(capture->port) &&
           !port_resume(capture->port) && clock_ms() < until)
        wait_and_pump(capture);
    launch_finish(&capture->launch, capture->port,
                  status->ending != ENDING_EXITED && status->ending != ENDING_DIED, status);
}

bool capture_run(const CaptureRequest *request, const CaptureWatcher *watcher,
                 CaptureStatus *status, Error *error)
{
    *status = (CaptureStatus){0};
    Capture capture = {.request = request, .status = status, .error = error};
    capture.failed = !prepare_collect(&capture, IPC_COLLECT_TRACING_2) ||
                     !(capture.recording = recording_open(request->output, status, error)) ||
                     !reach_target(&capture);
    enter(&capture, capture.failed ? PHASE_DONE : PHASE_WAITING);
    while (status->phase != PHASE_DONE) {
        CaptureWish wish = watcher->ask(watcher->context, status);
        capture.wish = MAX(capture.wish, wish);
        advance(&capture);
        if (status->phase != PHASE_DONE)
            wait_and_pump(&capture);
    }
    sampling_end(&capture.sampling, capture.recording, status);
    /* The file comes first, since ending a command can take a while. */
    bool ok = !capture.failed &&
              outcome_judge(request, recording_has_trace(capture.recording), status, error);
    ok = capture.recording && recording_close(capture.recording, error) && ok;
    leave_target(&capture);
    text_free(&capture.message);
    return ok;
}

bool capture_listening(const char *url, const char *providers, const char *output,
                       const CaptureWatcher *watcher, CaptureStatus *status, Error *error)
{
    CapturePlan plan = {0};
    *status = (CaptureStatus){0};
    bool written = plan_add_providers(&plan, providers, error) &&
                   capture_run(&(CaptureRequest){.plan = &plan, .output = output, .listen = url},
                               watcher, status, error);
    plan_free(&plan);
    return written;
}
