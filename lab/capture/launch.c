#include "lab/capture/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lab/files.h"
#include "lab/spawn.h"
#include "loaders/io/spool.h"
#include "model/core/clock.h"

enum { LONGEST_FOLDER = 80, GRACE_MS = 5000, GRACE_STEP_MS = 10, EXIT_BY_SIGNAL = 128 };

Listener *launch_listen(Launch *launch, Error *error)
{
    const char *base = temporary_folder();
    /* The runtime splits its setting at commas and semicolons. */
    if (base[0] != '/' || strlen(base) > LONGEST_FOLDER || strpbrk(base, ",;"))
        base = "/tmp";
    text_printf(&launch->folder, "%s/clrlens-XXXXXX", base);
    if (!mkdtemp(launch->folder.data)) {
        error_set(error, "%s: cannot make a folder: %s; set TMPDIR to another", base,
                  strerror(errno));
        text_clear(&launch->folder);
        return NULL;
    }
    Text path = {0};
    text_printf(&path, "%s/port", text_str(&launch->folder));
    Listener *listener = listener_open(text_str(&path), NULL, error);
    text_free(&path);
    return listener;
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
    setenv("DOTNET_DiagnosticPorts", socket_path, 1);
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
        !info.si_pid)
        return;
    status->program_ended = true;
    status->program_exit_code = info.si_status + (info.si_code == CLD_EXITED ? 0 : EXIT_BY_SIGNAL);
}

void launch_finish(Launch *launch, bool ends_it, CaptureStatus *status)
{
    launch_check(launch, status);
    if (launch->pid && (ends_it || !status->program_ended)) {
        status->program_was_stopped = !status->program_ended;
        kill(-launch->pid, SIGTERM);
        for (double until = clock_ms() + GRACE_MS; !status->program_ended && clock_ms() < until;
             launch_check(launch, status))
            poll(NULL, 0, GRACE_STEP_MS);
        if (!status->program_ended)
            kill(-launch->pid, SIGKILL);
    }
    if (launch->pid)
        spawn_reap(launch->pid);
    if (launch->folder.len)
        rmdir(text_str(&launch->folder));
    text_free(&launch->folder);
}
