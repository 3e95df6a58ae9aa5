#include "lab/process/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/process/cleanup.h"
#include "lab/process/descendants.h"
#include "lab/process/spawn.h"
#include "model/core/clock.h"
#include "model/core/number.h"

enum { OUT, ERR, EXEC, PIPE_COUNT };
enum { KEPT_OUTPUT = 2048, TICK_MS = 50, GRACE_MS = 1000, CHUNK = 64 * 1024, MOST_DRAINED = 64 };

typedef struct {
    const ChildRequest *request;
    pid_t pid;
    double started_ms;
    struct pollfd pipes[PIPE_COUNT]; /* a closed one is -1 */
    Text line, output;
    int exec_error;
    char mark[64]; /* NAME=VALUE, or empty */
} Child;

static volatile sig_atomic_t interrupted;

/* Shared with the process that cleans up. */
typedef struct {
    volatile pid_t group;
    char scratch[PATH_MAX]; /* or empty */
} RunningCommand;

/* Every command inherits a variable with this name, and a value of its own. */
typedef struct {
    pid_t owner; /* a fork of ours starts its own */
    char name[sizeof "CLRLENS_RUN_0123456789abcdef="];
    unsigned commands;
    RunningCommand *running;
    Cleanup cleanup;
} Marking;

static Marking marking;

static void note_signal(int number)
{
    interrupted = 1;
}

void child_catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action = {0};
        /* Under nohup, a hangup is to be ignored. SIGTERM is how we cancel our own workers. */
        if (numbers[i] != SIGTERM && sigaction(numbers[i], NULL, &action) == 0 &&
            action.sa_handler == SIG_IGN)
            continue;
        action = (struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART};
        sigaction(numbers[i], &action, NULL);
    }
}

bool child_was_interrupted(void)
{
    return interrupted;
}

static void remove_scratch(void)
{
    if (*marking.running->scratch)
        file_remove_tree(marking.running->scratch);
    *marking.running->scratch = 0;
}

static void end_marked(const void *unused)
{
    descendants_end((Descendants){marking.name, marking.running->group}, GRACE_MS);
    remove_scratch();
}

static void start_marking(void)
{
    if (marking.owner == getpid())
        return;
    marking = (Marking){.owner = getpid(), .running = spawn_shared_memory(sizeof(RunningCommand))};
    snprintf(marking.name, sizeof marking.name, "CLRLENS_RUN_%08x%08x=", (unsigned)getpid(),
             (unsigned)(uint64_t)clock_ms());
    marking.cleanup = cleanup_at_end(end_marked, NULL);
}

const char *child_new_scratch(const char *parent, Arena *arena)
{
    start_marking();
    char *path = marking.running->scratch;
    snprintf(path, PATH_MAX, "%.4000s/clrlens-XXXXXX", parent);
    if (mkdtemp(path))
        return arena_strdup(arena, path);
    *path = 0;
    return NULL;
}

static void choose_mark(Child *child)
{
    start_marking();
    /* Of one length, since the size of the environment can shift a benchmark's stack. */
    if (!child->request->spares_daemons)
        snprintf(child->mark, sizeof child->mark, "%s%08x", marking.name, ++marking.commands);
}

void child_end_descendants(void)
{
    if (marking.owner != getpid())
        return;
    end_marked(NULL);
    cleanup_cancel(&marking.cleanup);
    marking.owner = 0;
}

static void set_variables(Strings environment)
{
    for (size_t i = 0; i < environment.count; i++) {
        char *name = xstrdup(environment.items[i]);
        char *equals = strchr(name, '=');
        if (equals) {
            *equals = 0;
            setenv(name, equals + 1, 1);
        } else {
            unsetenv(name);
        }
        free(name);
    }
}

static _Noreturn void become_command(Child *child, const int *write_ends)
{
    const ChildRequest *request = child->request;
    setpgid(0, 0);
    marking.running->group = getpid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    spawn_restore_signals();
    set_variables(request->environment);
    if (*child->mark)
        putenv(child->mark);
    char **words = xcalloc(request->words.count + 1, sizeof *words);
    for (size_t i = 0; i < request->words.count; i++)
        words[i] = xstrdup(request->words.items[i]);
    int input = request->input ? fileno(request->input) : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (words[0] && input >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
        dup2(write_ends[OUT], STDOUT_FILENO) >= 0 && dup2(write_ends[ERR], STDERR_FILENO) >= 0 &&
        chdir(request->folder) == 0)
        execvp(words[0], words);
    int problem = errno;
    _exit(write(write_ends[EXEC], &problem, sizeof problem) < 0 ? 126 : 127);
}

static bool start(Child *child)
{
    int write_ends[PIPE_COUNT];
    bool piped = true;
    choose_mark(child);
    for (int i = 0; i < PIPE_COUNT; i++) {
        int ends[2] = {-1, -1};
        piped = piped && spawn_pipe(ends);
        child->pipes[i] = (struct pollfd){.fd = ends[0], .events = POLLIN};
        write_ends[i] = ends[1];
    }
    child->started_ms = clock_ms();
    child->pid = piped ? fork() : -1;
    if (child->pid == 0)
        become_command(child, write_ends);
    if (child->pid < 0)
        child->exec_error = errno;
    else
        setpgid(child->pid, child->pid); /* so that the group exists whichever of us runs first */
    for (int i = 0; i < PIPE_COUNT; i++)
        if (write_ends[i] >= 0)
            close(write_ends[i]);
    return child->pid > 0;
}

static double elapsed_ns(const Child *child)
{
    return (clock_ms() - child->started_ms) * NS_PER_MS;
}

void child_keep_output(Text *output, Slice bytes)
{
    text_add_slice(output, bytes);
    if (output->len > KEPT_OUTPUT) {
        size_t start = output->len - KEPT_OUTPUT;
        memmove(output->data, output->data + start, KEPT_OUTPUT);
        text_truncate(output, KEPT_OUTPUT);
    }
}

static void end_line(Child *child)
{
    const ChildRequest *request = child->request;
    Slice line = text_slice(&child->line);
    line.len -= slice_ends(line, "\r");
    if (!request->take_line || !request->take_line(request->context, line, elapsed_ns(child))) {
        child_keep_output(&child->output, line);
        child_keep_output(&child->output, slice_of("\n"));
    }
    text_clear(&child->line);
}

static void split_lines(Child *child, Slice bytes)
{
    while (bytes.len) {
        size_t end = slice_find(bytes, "\n");
        size_t room = CHILD_LONGEST_LINE + 2 - child->line.len;
        text_add_slice(&child->line, slice_until(bytes, MIN(end, room)));
        if (end < bytes.len)
            end_line(child);
        bytes = slice_from(bytes, end + 1);
    }
}

/* Returns whether any pipe had something to say. */
static bool read_pipes(Child *child, int wait_ms)
{
    static char bytes[CHUNK];
    if (poll(child->pipes, PIPE_COUNT, wait_ms) <= 0)
        return false;
    for (int i = 0; i < PIPE_COUNT; i++) {
        struct pollfd *from = &child->pipes[i];
        if (from->fd < 0 || !from->revents)
            continue;
        ssize_t len = read(from->fd, bytes, sizeof bytes);
        const ChildWatcher *watcher = &child->request->watcher;
        if (len > 0 && i != EXEC && watcher->see)
            watcher->see(watcher->context, (Slice){bytes, (size_t)len});
        if (len <= 0) {
            close(from->fd);
            from->fd = -1;
        } else if (i == (child->request->takes_errors ? ERR : OUT)) {
            split_lines(child, (Slice){bytes, (size_t)len});
        } else if (i != EXEC) {
            child_keep_output(&child->output, (Slice){bytes, (size_t)len});
        } else {
            memcpy(&child->exec_error, bytes, sizeof child->exec_error);
        }
    }
    return true;
}

/* The child is left unreaped, so that no other group can take its number before we signal it. */
static bool has_exited(const Child *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           (info.si_pid && info.si_code != CLD_TRAPPED); /* by a sampler in a thread of ours */
}

/* Its group is not the terminal's, so a prompt there stops it for good. */
static bool waits_for_terminal(const Child *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           (info.si_status == SIGTTIN || info.si_status == SIGTTOU);
}

static bool wait_until(Child *child, double deadline_ns, bool interruptible)
{
    for (int idle_ms = 1; !has_exited(child);) {
        if (elapsed_ns(child) >= deadline_ns || (interruptible && interrupted) ||
            waits_for_terminal(child))
            return false;
        const ChildWatcher *watcher = &child->request->watcher;
        if (interruptible && watcher->has_enough && watcher->has_enough(watcher->context))
            return false;
        /* An exit follows closely on the last output, and otherwise we should not take the CPU. */
        idle_ms = read_pipes(child, idle_ms) ? 1 : MIN(2 * idle_ms, TICK_MS);
    }
    return true;
}

static ChildResult supervise(Child *child, Arena *arena)
{
    bool exited = wait_until(child, child->request->timeout, true);
    bool prompted = !exited && waits_for_terminal(child);
    if (!exited) {
        kill(-child->pid, SIGTERM);
        kill(-child->pid, SIGCONT); /* a stopped process heeds nothing else */
        wait_until(child, elapsed_ns(child) + (double)GRACE_MS * NS_PER_MS, false);
        kill(child->pid, SIGKILL); /* it may have left its group */
        descendants_end((Descendants){.mark = child->mark}, 0);
    }
    /* What it leaves running would slow the launches that follow. */
    kill(-child->pid, SIGKILL);
    if (*marking.running->scratch) /* none may be left to write there */
        descendants_end((Descendants){child->mark, child->pid}, 0);
    marking.running->group = 0;
    int status = spawn_reap(child->pid);
    for (int reads = 0; reads < MOST_DRAINED && read_pipes(child, 0);)
        reads++;
    if (child->line.len && exited && WIFEXITED(status))
        end_line(child);

    if (!exited && interrupted)
        return (ChildResult){CHILD_INTERRUPTED, .problem = "was interrupted"};
    if (prompted)
        return (ChildResult){CHILD_FAILED,
                             .problem =
                                 "wanted the terminal, as for a password, and must run unattended"};
    if (!exited)
        return (ChildResult){CHILD_TIMED_OUT,
                             .problem = arena_printf(arena, "hung, and was stopped after %s",
                                                     show_duration(child->request->timeout).text)};
    if (WIFSIGNALED(status))
        return (ChildResult){
            CHILD_FAILED, .problem = arena_printf(arena, "was ended by signal %d (%s)",
                                                  WTERMSIG(status), strsignal(WTERMSIG(status)))};
    if (WEXITSTATUS(status))
        return (ChildResult){CHILD_FAILED, .problem = arena_printf(arena, "exited with code %d",
                                                                   WEXITSTATUS(status))};
    return (ChildResult){.end = CHILD_SUCCEEDED};
}

ChildResult child_run(const ChildRequest *request, Arena *arena)
{
    Child child = {.request = request};
    ChildResult result = start(&child) ? supervise(&child, arena) : (ChildResult){0};
    if (child.exec_error)
        result =
            (ChildResult){CHILD_FAILED, .problem = arena_printf(arena, "could not start %s: %s",
                                                                request->words.items[0],
                                                                strerror(child.exec_error))};
    remove_scratch();
    result.never_started = child.exec_error != 0;
    result.output = arena_strdup(arena, text_str(&child.output));
    for (int i = 0; i < PIPE_COUNT; i++)
        if (child.pipes[i].fd >= 0)
            close(child.pipes[i].fd);
    text_free(&child.line);
    text_free(&child.output);
    return result;
}
