#include "lab/harness/listening.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lab/capture/capture.h"
#include "lab/process/spawn.h"
#include "model/core/clock.h"

/* For what a runtime sent just before the workload ended. */
enum { LAST_BYTES_MS = 2000 };

/* The listener sends one when it is ready, and one when it is done. It takes a byte as the
 * request to stop, and the end of the channel as the end of the workload. */
typedef struct {
    bool ok;
    Error text; /* the address, or what went wrong */
} Message;

typedef struct {
    int channel;
    bool announced, stopping;
    double abandon_ms; /* 0 while the workload runs */
} ListeningWatch;

static void tell(int channel, const Message *message)
{
    send(channel, message, sizeof *message, MSG_NOSIGNAL);
}

static Message hear(int channel)
{
    Message message = {0};
    if (recv(channel, &message, sizeof message, MSG_WAITALL) != (ssize_t)sizeof message)
        message.ok = error_set(&message.text, "the listener ended unexpectedly");
    return message;
}

static CaptureWish ask(void *context, const CaptureStatus *status)
{
    ListeningWatch *watch = context;
    if (!watch->announced) {
        Message ready = {.ok = true};
        error_set(&ready.text, "%s", status->address);
        tell(watch->channel, &ready);
        watch->announced = true;
    }
    char byte = 0;
    ssize_t got = watch->abandon_ms > 0 ? -1 : recv(watch->channel, &byte, 1, MSG_DONTWAIT);
    watch->stopping |= got >= 0;
    if (got == 0)
        watch->abandon_ms = clock_ms() + LAST_BYTES_MS;
    if (watch->abandon_ms > 0 && clock_ms() > watch->abandon_ms)
        return CAPTURE_ABANDON;
    return watch->stopping ? CAPTURE_STOP : CAPTURE_GO_ON;
}

static _Noreturn void become_listener(int channel, const char *url, const char *providers,
                                      const char *path)
{
    ListeningWatch watch = {.channel = channel};
    CaptureStatus status;
    Message outcome = {0};
    outcome.ok = capture_listening(url, providers, path, &(CaptureWatcher){ask, &watch}, &status,
                                   &outcome.text);
    if (!outcome.ok && watch.announced && !status.pid)
        error_set(&outcome.text, "no runtime connected to %s; %.600s", status.address,
                  status.refused_clients
                      ? status.refusal.message
                      : "build it with EnableDiagnostics=true, and start it through /clrlens.js or "
                        "with $CLRLENS_LISTEN as DOTNET_DiagnosticPorts");
    int placeholder = outcome.ok ? -1 : open(path, O_WRONLY | O_CREAT, 0600);
    if (placeholder >= 0)
        close(placeholder);
    tell(channel, &outcome);
    _exit(0);
}

static void reap(Listening *listening)
{
    close(listening->channel);
    if (listening->pid > 0)
        spawn_reap(listening->pid);
    listening->pid = 0;
}

static bool fail_with(const Message *message, Error *error)
{
    return message->ok || error_set(error, "%s", message->text.message);
}

bool listening_start(Listening *listening, const char *url, const char *providers, const char *path,
                     Arena *arena, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "cannot start a listener: %s", strerror(errno));
    *listening = (Listening){.pid = fork(), .channel = ends[0]};
    if (listening->pid == 0) {
        close(ends[0]);
        become_listener(ends[1], url, providers, path);
    }
    close(ends[1]);
    Message ready = hear(listening->channel);
    listening->address = arena_strdup(arena, ready.text.message);
    if (!ready.ok)
        reap(listening);
    return fail_with(&ready, error);
}

void listening_stop(const Listening *listening)
{
    if (listening->pid)
        send(listening->channel, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool listening_has_ended(const Listening *listening)
{
    return !listening->pid || poll(&(struct pollfd){listening->channel, POLLIN, 0}, 1, 0) > 0;
}

bool listening_finish(Listening *listening, Error *error)
{
    shutdown(listening->channel, SHUT_WR);
    Message outcome = hear(listening->channel);
    reap(listening);
    return fail_with(&outcome, error);
}
