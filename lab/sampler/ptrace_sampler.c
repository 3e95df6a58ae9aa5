#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for timers that signal one thread */
#include "lab/sampler/ptrace_sampler.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/sampler/pace.h"
#include "lab/sampler/threads.h"

enum {
    IDLE_LOOKS = 16,
    /* Rounds take a 20th of the CPUs that we may use at most, and a third of one. */
    PART_OF_ALL_CPUS = 20,
    PART_OF_ONE_CPU = 3,
    SPIN_NS = 30000, /* a thread on another CPU stops sooner than we could sleep and wake */
    GUARD_NS = 50000000,
    FLUSH_NS = 20000000,
    LAST_STOPS_NS = 200000000,
    WAKING_SIGNAL = SIGURG,
    /* In intervals of CPU time that a thread has used since its last sample. */
    BEHIND_TO_MOVE = 3,
    BEHIND_FOR_ANY_INSTRUCTION = 12,
    BEHIND_FOR_ANY_CALL = 50,
};

typedef struct {
    SampledProcess *target;
    size_t seized;
    ARRAY(TargetThread *) running; /* or waiting for a CPU, in this round */
    cpu_set_t cpus;                /* that we may run on */
    uint64_t interrupted_at;
    bool has_ended, has_other_cpu, should_move;
    /* If we are stopped while we hold a thread, the guard's SIGCONT lets us go on and release it.
     */
    timer_t guard, alarm;
} PtraceSampler;

static void set_timer(timer_t timer, uint64_t ns)
{
    struct timespec time = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    timer_settime(timer, 0, &(struct itimerspec){time, time}, NULL);
}

static bool make_timer(int signal_number, timer_t *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal_number};
    event._sigev_un._tid = gettid();
    return timer_create(CLOCK_MONOTONIC, &event, timer) == 0;
}

static void wake(int number)
{
}

static void close_timers(PtraceSampler *tracer)
{
    timer_delete(tracer->guard);
    timer_delete(tracer->alarm);
}

static bool open_timers(PtraceSampler *tracer)
{
    sigset_t waking;
    sigemptyset(&waking);
    sigaddset(&waking, WAKING_SIGNAL);
    sigaction(WAKING_SIGNAL, &(struct sigaction){.sa_handler = wake}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &waking, NULL);
    if (!make_timer(SIGCONT, &tracer->guard))
        return false;
    if (make_timer(WAKING_SIGNAL, &tracer->alarm))
        return true;
    timer_delete(tracer->guard);
    return false;
}

/* A thread that had no CPU when it was interrupted stops where it lost its last one. That is mostly
 * in sched_yield, or in a call that woke another thread, and says little of where its time goes. */
static bool shows_work(PtraceSampler *tracer, const TargetThread *thread, Usage usage,
                       StopPlace place)
{
    if (usage.turns == thread->turns_at_interrupt)
        return true;
    uint64_t behind = threads_due_samples(thread, usage.running);
    tracer->should_move |= behind >= BEHIND_TO_MOVE;
    uint64_t enough = place == STOP_IN_CODE ? BEHIND_FOR_ANY_INSTRUCTION : BEHIND_FOR_ANY_CALL;
    return place != STOP_AFTER_WAIT && (behind >= enough || !tracer->has_other_cpu);
}

/* A stop stands for the CPU time since the last, so that waiting for a CPU earns no samples. */
static void sample_and_release(PtraceSampler *tracer, TargetThread *thread, int held_signal)
{
    SampledProcess *target = tracer->target;
    Registers registers;
    Usage usage;
    StopPlace place = STOP_IN_CODE;
    bool is_read = registers_of_tracee(thread->tid, &registers, &place) &&
                   threads_read_usage(target, thread, &usage);
    uint64_t due = is_read && shows_work(tracer, thread, usage, place)
                       ? threads_due_samples(thread, usage.running)
                       : 0;
    thread->sampled += due * SAMPLE_INTERVAL_NS;
    thread->turns_at_stop = is_read ? usage.turns : 0;
    if (due)
        target_unwind_live(target, registers);
    /* If this fails, it is being killed, and we hear of it again. */
    if (syscall(SYS_ptrace, PTRACE_DETACH, thread->tid, NULL, (long)held_signal) == 0) {
        thread->is_seized = false;
        tracer->seized--;
    }
    target_add_samples(target, thread, clock_ns(), (TakenSamples){due, 1}, 0);
}

/* Only a peek: a signal that a thread stopped for then survives our death, and the exit of our own
 * child is left to whoever waits for it. */
static bool take_stop(PtraceSampler *tracer, int options)
{
    siginfo_t info = {0};
    options |= WSTOPPED | WEXITED | WNOWAIT | __WALL | __WNOTHREAD;
    if (waitid(P_ALL, 0, &info, options) != 0 || !info.si_pid)
        return false;
    TargetThread *thread = threads_find(tracer->target, info.si_pid);
    if (info.si_code == CLD_TRAPPED) {
        bool is_signal = info.si_status >> 8 == 0;
        sample_and_release(tracer, thread, is_signal ? info.si_status : 0);
    } else if (info.si_pid == tracer->target->pid) {
        tracer->has_ended = true;
    } else {
        waitpid(info.si_pid, NULL, __WALL | __WNOTHREAD);
        tracer->seized -= thread->is_seized;
        thread->is_seized = false;
    }
    return true;
}

static void take_stops(PtraceSampler *tracer, uint64_t until)
{
    uint64_t spin_until = tracer->has_other_cpu ? tracer->interrupted_at + SPIN_NS : 0;
    while (tracer->seized && !tracer->has_ended) {
        if (take_stop(tracer, WNOHANG))
            continue;
        uint64_t now = clock_ns();
        if (now < spin_until)
            continue;
        if (now >= until)
            break;
        set_timer(tracer->alarm, MAX(until - now, (uint64_t)SPIN_NS));
        take_stop(tracer, 0);
        set_timer(tracer->alarm, 0);
    }
}

static void note_running(void *context, TargetThread *thread)
{
    PtraceSampler *tracer = context;
    /* Else it has waited for a CPU since its last stop. */
    if (!thread->usage.turns || thread->usage.turns != thread->turns_at_stop)
        ARRAY_PUSH(tracer->running, thread);
}

/* A thread that waits for our own CPU need not be stopped to learn that. */
static void pass_over_neighbours(PtraceSampler *tracer)
{
    int own_cpu = sched_getcpu();
    size_t kept = 0;
    for (size_t i = 0; i < tracer->running.count; i++) {
        TargetThread *thread = tracer->running.items[i];
        uint64_t behind = threads_due_samples(thread, thread->usage.running);
        if (behind >= BEHIND_FOR_ANY_INSTRUCTION ||
            threads_last_cpu(tracer->target, thread) != own_cpu)
            tracer->running.items[kept++] = thread;
        else
            tracer->should_move |= behind >= BEHIND_TO_MOVE;
    }
    tracer->running.count = kept;
}

/* All turns are read first, since a thread that we stop gives its CPU to one that was waiting. */
static void interrupt_running(PtraceSampler *tracer)
{
    for (size_t i = 0; i < tracer->running.count; i++) {
        Usage usage;
        threads_read_usage(tracer->target, tracer->running.items[i], &usage);
        tracer->running.items[i]->turns_at_interrupt = usage.turns;
    }
    if (tracer->running.count || tracer->seized)
        set_timer(tracer->guard, GUARD_NS);
    for (size_t i = 0; i < tracer->running.count; i++) {
        TargetThread *thread = tracer->running.items[i];
        while (tracer->seized && !tracer->has_ended && take_stop(tracer, WNOHANG))
            continue;
        /* This fails while a debugger holds the thread, and its time then counts as lost. */
        if (ptrace(PTRACE_SEIZE, thread->tid, NULL, NULL) != 0)
            continue;
        thread->is_seized = true;
        tracer->seized++;
        ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
    }
    tracer->running.count = 0;
    tracer->interrupted_at = clock_ns();
}

/* We never find a thread at work while it shares our CPU. */
static void move_to_other_cpu(PtraceSampler *tracer)
{
    cpu_set_t others = tracer->cpus;
    CPU_CLR((size_t)sched_getcpu(), &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof tracer->cpus, &tracer->cpus);
    tracer->should_move = false;
}

static void explain_refusal(int cause, Error *error)
{
    long scope = file_kernel_setting("yama/ptrace_scope");
    if (scope > 0 && geteuid() != 0)
        error_set(error, "kernel.yama.ptrace_scope is %ld, which refuses ptrace; %srun as root",
                  scope, scope == 1 ? "let clrlens launch the program, or " : "");
    else
        error_set(error,
                  "ptrace failed (%s); end any debugger, run as the process's user, and give a "
                  "container CAP_SYS_PTRACE",
                  strerror(cause));
}

typedef struct {
    pid_t tid;
    int cause;
} AttachTrial;

/* Attaching stops nothing, and the end of the thread that attached undoes it. */
static void *try_attaching(void *context)
{
    AttachTrial *trial = context;
    trial->cause = ptrace(PTRACE_SEIZE, trial->tid, NULL, NULL) == 0 ? 0 : errno;
    return NULL;
}

bool ptrace_sampler_may_attach(SampledProcess *target, Error *error)
{
    AttachTrial trial = {target->pid, EAGAIN};
    pthread_t thread;
    if (pthread_create(&thread, NULL, try_attaching, &trial) == 0)
        pthread_join(thread, NULL);
    if (!trial.cause && !target_is_readable(target))
        trial.cause = EACCES;
    if (trial.cause)
        explain_refusal(trial.cause, error);
    return !trial.cause;
}

void ptrace_sampler_run(SampledProcess *target, int stop)
{
    PtraceSampler tracer = {.target = target};
    tracer.has_other_cpu =
        sched_getaffinity(0, sizeof tracer.cpus, &tracer.cpus) != 0 || CPU_COUNT(&tracer.cpus) > 1;
    if (!open_timers(&tracer))
        return;
    target->samples_by_stopping = true;
    threads_list(target);
    uint64_t part =
        (uint64_t)MAX(PART_OF_ALL_CPUS / MAX(CPU_COUNT(&tracer.cpus), 1), PART_OF_ONE_CPU);
    uint64_t flushed = 0;
    for (bool goes_on = true; goes_on && !tracer.has_ended && !target->journal->write_errno;) {
        uint64_t started = clock_ns();
        uint64_t used = pace_cpu_ns();
        goes_on = threads_look(target, IDLE_LOOKS, note_running, &tracer);
        if (tracer.has_other_cpu && tracer.running.count >= (size_t)CPU_COUNT(&tracer.cpus))
            pass_over_neighbours(&tracer);
        interrupt_running(&tracer);
        take_stops(&tracer, started + SAMPLE_INTERVAL_NS / 2);
        /* With many busy threads, each stop stands for more time. */
        uint64_t next =
            started + pace_vary(MAX((uint64_t)SAMPLE_INTERVAL_NS, part * (pace_cpu_ns() - used)));
        take_stops(&tracer, next);
        if (!tracer.seized)
            set_timer(tracer.guard, 0);
        if (tracer.should_move && !tracer.seized)
            move_to_other_cpu(&tracer);
        if (started > flushed + FLUSH_NS)
            journal_flush(target->journal, flushed = started);
        uint64_t now = clock_ns();
        goes_on &= pace_sleep(stop, next > now && !tracer.seized ? next - now : 0);
    }
    take_stops(&tracer, clock_ns() + LAST_STOPS_NS);
    close_timers(&tracer);
    ARRAY_FREE(tracer.running);
}
