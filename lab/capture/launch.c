#include "lab/capture/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/process/descendants.h"
#include "lab/process/spawn.h"
#include "loaders/io/spool.h"

#define PORTS_VARIABLE "DOTNET_DiagnosticPorts"
enum { LONGEST_FOLDER = 80, GRACE_MS = 5000, RESUMER_TICK_MS = 250, EXIT_BY_SIGNAL = 128 };

Listener *launch_listen(Launch *launch, Error *error)
{
    const char *base = spool_folder();
    /* The runtime splits its setting at commas and semicolons. */
    if (base[0] != '/' || strlen(base) > LONGEST_FOLDER || strpbrk(base, ",;"))
        base = "/tmp";
    if (!(launch->folder = scratch_create(base, error)))
        return NULL;
    text_printf(&launch->setting, PORTS_VARIABLE "=%s/port", launch->folder->path);
    return listener_open(text_str(&launch->setting) + strlen(PORTS_VARIABLE "="), NULL, error);
}

static Descendants descendants_of(const Launch *launch)
{
    return (Descendants){text_str(&launch->setting), launch->pid};
}

static void end_command(const void *launch)
{
    descendants_end(descendants_of(launch), GRACE_MS);
}

static _Noreturn void become(char *const *command, const char *socket_path, int output, int report)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    spawn_restore_signals();
    /* The terminal's Enter is ours. */
    int nothing = isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    setenv(PORTS_VARIABLE, socket_path, 1);
    execvp(command[0], command);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? 126 : 127);
}

bool launch_start(Launch *launch, char *const *command, const Listener *listener, int output,
                  Error *error)
{
    int report[2];
    if (!spawn_pipe(report))
        return error_set(error, "%.200s: cannot run it: %s", command[0], strerror(errno));
    pid_t pid = fork();
    if (pid == 0)
        become(command, listener->socket_path, output, report[1]);
    int cause = pid < 0 ? errno : 0;
    launch->pid = MAX(pid, 0);
    if (launch->pid)
        launch->ending = cleanup_at_end(end_command, launch);
    close(report[1]);
    while (read(report[0], &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    close(report[0]);
    return !cause || error_set(error, "%.200s: cannot run it: %s; check the command after --",
                               command[0], strerror(cause));
}

void launch_check(const Launch *launch, CaptureStatus *status)
{
    siginfo_t info = {0};
    /* It is reaped last, so that its process group's id stays ours until then. */
    if (!launch->pid || waitid(P_PID, (id_t)launch->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        !info.si_pid || info.si_code == CLD_TRAPPED) /* by a sampler in a thread of ours */
        return;
    status->program_ended = true;
    status->program_exit_code = info.si_status + (info.si_code == CLD_EXITED ? 0 : EXIT_BY_SIGNAL);
}

/* A runtime that inherits our variable waits for ever unless the socket answers. */
static _Noreturn void resume_late_runtimes(const Launch *launch, Port *port)
{
    spawn_detach("clr-resume", port_turn_to_resuming(port), -1);
    for (int number = 1; number < NSIG; number++)
        signal(number, number == SIGPIPE ? SIG_IGN : SIG_DFL);
    if (chdir("/") != 0)
        _exit(1);
    Descendants waiting = {.mark = text_str(&launch->setting)};
    for (pid_t one = 0; descendants_include(waiting, one) || (one = descendants_any(waiting));) {
        PollSet set = {0};
        port_watch(port, &set);
        poll(set.items, set.count, RESUMER_TICK_MS);
        ARRAY_FREE(set);
        port_pump(port);
    }
    file_remove_tree(launch->folder->path);
    _exit(0);
}

static bool hand_over_socket(const Launch *launch, Port *port)
{
    pid_t resumer =
        descendants_any((Descendants){.mark = text_str(&launch->setting)}) ? fork() : -1;
    if (resumer == 0)
        resume_late_runtimes(launch, port);
    return resumer > 0;
}

void launch_finish(Launch *launch, Port *port, bool ends_it, CaptureStatus *status)
{
    launch_check(launch, status);
    ends_it |= !status->program_ended;
    if (launch->pid && !ends_it && hand_over_socket(launch, port)) {
        port_abandon(port);
        scratch_abandon(launch->folder);
    } else {
        port_free(port);
        status->program_was_stopped = launch->pid && !status->program_ended;
        if (launch->pid && ends_it)
            end_command(launch);
        launch_check(launch, status);
        scratch_remove(launch->folder);
    }
    cleanup_cancel(&launch->ending);
    if (launch->pid)
        spawn_reap(launch->pid);
    text_free(&launch->setting);
}
