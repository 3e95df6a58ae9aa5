#include "lab/sampler/sampler.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/ipc/processes.h"
#include "lab/process/spawn.h"
#include "lab/sampler/kernel_sampler.h"
#include "lab/sampler/pace.h"
#include "lab/sampler/ptrace_sampler.h"
#include "lab/sampler/threads.h"
#include "loaders/io/scan.h"
#include "loaders/io/spool.h"

enum { FIND_EVERY_NS = 2000000, PATIENCE_MS = 30000, TICK_MS = 100 };

bool sampler_needs_ancestry(void)
{
    return geteuid() != 0 && file_kernel_setting("yama/ptrace_scope") == 1;
}

bool sampler_suits(pid_t pid)
{
    Arena arena = {0};
    Slice maps = file_of_process((uint64_t)pid, "maps", &arena);
    Slice command = file_of_process((uint64_t)pid, "cmdline", &arena);
    bool has_runtime = slice_has(maps, "/libcoreclr.so") || slice_has(maps, "/memfd:doublemapper");
    bool is_other = slice_has(command, "dotnet-dsrouter");
    /* A program in one file has the runtime linked in, and only its threads tell. */
    DIR *tasks = opendir(arena_printf(&arena, "/proc/%d/task", pid));
    for (const struct dirent *entry = NULL; tasks && (entry = readdir(tasks));) {
        Slice name = file_of_process((uint64_t)pid,
                                     arena_printf(&arena, "task/%s/comm", entry->d_name), &arena);
        has_runtime |= slice_starts(name, ".NET ");
        is_other |= slice_starts(name, "SGen worker");
    }
    if (tasks)
        closedir(tasks);
    arena_free(&arena);
    return has_runtime && !is_other;
}

static void describe(SampledProcess *target, const SamplerStart *start)
{
    Arena arena = {0};
    Journal *journal = target->journal;
    journal_string(journal, slice_of(sampler_choice_name(start->chosen)));
    journal_number(journal, SAMPLE_INTERVAL_NS);
    journal_number(journal, start->sees_kernel);
    journal_number(journal, start->sees_waits);
    journal_add(journal, ENTRY_SAMPLER, target->own_pid, start->started, (Slice){0});
    journal_number(journal, target->own_pid);
    journal_string(journal, process_name((uint64_t)target->pid, &arena));
    journal_string(journal, slice_of(""));
    journal_add(journal, ENTRY_PROCESS, target->own_pid, start->started, (Slice){0});
    arena_free(&arena);
}

/* Fills in the choice, or why there is none. The kernel's sampler, if that is the one. */
static KernelSampler *choose(SampledProcess *target, SamplerChoice wanted, SamplerStart *start)
{
    Error of_kernel = {""};
    Error of_ptrace = {""};
    if (!target || !registers_perf_mask()) {
        error_set(&start->refusals, target ? "clrlens cannot sample on this processor"
                                           : "the process cannot be seen in /proc");
        return NULL;
    }
    KernelSampler *kernel =
        wanted == SAMPLE_BY_PTRACE ? NULL : kernel_sampler_open(target, &of_kernel);
    if (kernel)
        start->chosen = SAMPLE_BY_KERNEL;
    else if (wanted != SAMPLE_BY_KERNEL && ptrace_sampler_may_attach(target, &of_ptrace))
        start->chosen = SAMPLE_BY_PTRACE;
    error_set(&start->refusals, "%.500s%s%.500s", of_kernel.message,
              *of_kernel.message && *of_ptrace.message ? ". And " : "", of_ptrace.message);
    start->sees_kernel = !target->misses_kernel;
    start->sees_waits = target_is_readable(target);
    start->own_pid = target->own_pid;
    return kernel;
}

/* It sends a SamplerStart, and at its end the errno of the journal. Anything that it receives, the
 * channel's end included, stops it. */
static void *work(void *context)
{
    const Sampler *sampler = context;
    int channel = sampler->its_channel;
    pid_t pid = sampler->request.pid;
    while (!pid && pace_sleep(channel, FIND_EVERY_NS))
        pid = sampler->request.find(sampler->request.context);

    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    Journal journal = {.fd = sampler->journal};
    SampledProcess *target = target_open(pid, &journal);
    SamplerStart start = {0};
    KernelSampler *kernel = choose(target, sampler->request.choice, &start);
    start.started = clock_ns();
    send(channel, &start, sizeof start, MSG_NOSIGNAL);
    if (start.chosen)
        describe(target, &start);
    if (kernel) {
        kernel_sampler_run(kernel, channel);
        kernel_sampler_close(kernel);
    } else if (start.chosen) {
        ptrace_sampler_run(target, channel);
    }
    if (target) {
        threads_close(target);
        target_close(target);
    }
    journal_flush(&journal, UINT64_MAX);
    journal_free(&journal);
    setrlimit(RLIMIT_NOFILE, &files);
    send(channel, &journal.write_errno, sizeof journal.write_errno, MSG_NOSIGNAL);
    return NULL;
}

static _Noreturn void become_sampler(Sampler *sampler)
{
    spawn_detach("clr-sampler", sampler->its_channel, sampler->journal);
    /* Whoever signals everything of ours means clrlens, which then asks for the names. */
    for (int number = 1; number < NSIG; number++)
        signal(number,
               number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGXFSZ
                   ? SIG_IGN
                   : SIG_DFL);
    work(sampler);
    _exit(0);
}

/* Returns an errno. */
static int start_thread(Sampler *sampler)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&sampler->thread, NULL, work, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause;
}

static int start_process(Sampler *sampler)
{
    pid_t pid = fork();
    if (pid == 0)
        become_sampler(sampler);
    int cause = pid < 0 ? errno : 0;
    sampler->process = MAX(pid, 0);
    close(sampler->its_channel);
    sampler->its_channel = -1;
    return cause;
}

bool sampler_begin(Sampler *sampler, SamplerRequest request, Error *error)
{
    int ends[2] = {-1, -1};
    *sampler = (Sampler){request, .journal = spool_new(error)};
    if (sampler->journal < 0)
        return false;
    int cause = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ? errno : 0;
    sampler->channel = ends[0];
    sampler->its_channel = ends[1];
    cause = cause ? cause : request.in_thread ? start_thread(sampler) : start_process(sampler);
    sampler->is_running = !cause;
    if (cause)
        sampler_free(sampler);
    return !cause || error_set(error, "cannot start the sampler: %s", strerror(cause));
}

static bool hear(const Sampler *sampler, void *message, size_t size)
{
    for (int waited = 0; waited < PATIENCE_MS || !sampler->process; waited += TICK_MS) {
        if (poll(&(struct pollfd){sampler->channel, POLLIN, 0}, 1, TICK_MS) > 0)
            return recv(sampler->channel, message, size, MSG_TRUNC) == (ssize_t)size;
        if (sampler->process) /* it may have been stopped along with us */
            kill(sampler->process, SIGCONT);
    }
    return false;
}

SamplerStart sampler_await_start(Sampler *sampler)
{
    SamplerStart start = {0};
    if (!hear(sampler, &start, sizeof start))
        start = (SamplerStart){.refusals = {"the sampler was killed as it started"}};
    return start;
}

void sampler_ask_to_stop(Sampler *sampler)
{
    shutdown(sampler->channel, SHUT_WR);
}

bool sampler_finish(Sampler *sampler, Error *error)
{
    if (!sampler->is_running)
        return true;
    int write_errno = 0;
    sampler_ask_to_stop(sampler);
    bool has_ended = hear(sampler, &write_errno, sizeof write_errno);
    if (sampler->process) {
        kill(sampler->process, SIGKILL);
        spawn_reap(sampler->process);
    } else {
        pthread_join(sampler->thread, NULL);
    }
    sampler->is_running = false;
    if (write_errno)
        return error_set(error,
                         "sampling ended early, since writing in %.300s failed: %s; free some "
                         "space there, or set TMPDIR",
                         spool_folder(), strerror(write_errno));
    return has_ended ||
           error_set(error,
                     "the sampler was killed, so later samples and native names are missing");
}

void sampler_free(Sampler *sampler)
{
    sampler_finish(sampler, &(Error){""});
    const int fds[] = {sampler->journal, sampler->channel, sampler->its_channel};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

bool sampler_is_possible(SamplerChoice choice)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        poll(NULL, 0, PATIENCE_MS);
        _exit(0);
    }
    Sampler sampler;
    SamplerRequest request = {choice, child, .in_thread = sampler_needs_ancestry()};
    bool is_possible = false;
    if (child > 0 && sampler_begin(&sampler, request, &(Error){""})) {
        is_possible = sampler_await_start(&sampler).chosen;
        sampler_free(&sampler);
    }
    if (child > 0) {
        kill(child, SIGKILL);
        spawn_reap(child);
    }
    return is_possible;
}
