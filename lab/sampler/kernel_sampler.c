#include "lab/sampler/kernel_sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/sampler/pace.h"
#include "lab/sampler/threads.h"
#include "lab/sampler/timer_choice.h"
#include "loaders/perf/records.h"

enum {
    ALL_RINGS = 128 << 20,
    LARGEST_RING = 16 << 20,
    SMALLEST_RING = 64 << 10,
    SAMPLES_PER_RING = 64, /* at least, which sets how much of a stack is copied */
    LARGEST_STACK_COPY = 32 << 10,
    LOOK_NS = 8000000,
    IDLE_LOOKS = 128,
    MOST_LISTINGS = 8,
    COUNT_TURNS_NS = 100000000,
};

/* One CPU's samples, of all threads. */
typedef struct {
    int cpu, fd;
    struct perf_event_mmap_page *header; /* NULL until it is mapped */
    ARRAY(int) thread_fds;
    int cpu_timer_fd; /* -1 while the threads' timers are in use */
    uint64_t cpu_timer_id;
    uint64_t lost_by_closed, lost_in_records, lost_told;
} Ring;

struct KernelSampler {
    SampledProcess *target;
    struct perf_event_attr event;
    size_t page, ring_size;
    ARRAY(Ring) rings;
    Text record;
    TimerMachine machine;
    Timers timers, earlier_timers;
    uint32_t switches; /* between kinds of timer */
    uint64_t switched_at;
    uint64_t own_samples, foreign_samples; /* since then */
    Usage counted;                         /* the target's `usage`, at `counted_at` */
    uint64_t counted_at;
};

static int open_event(struct perf_event_attr *event, pid_t tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void unmap_rings(KernelSampler *sampler)
{
    for (size_t i = 0; i < sampler->rings.count; i++) {
        if (sampler->rings.items[i].header)
            munmap(sampler->rings.items[i].header, sampler->page + sampler->ring_size);
        sampler->rings.items[i].header = NULL;
    }
}

/* Rings are locked memory, of which a user may have little. */
static bool map_rings(KernelSampler *sampler)
{
    sampler->ring_size = LARGEST_RING;
    while (sampler->ring_size > SMALLEST_RING * 8U &&
           sampler->ring_size * sampler->rings.count > ALL_RINGS)
        sampler->ring_size /= 2;
    for (size_t i = 0; i < sampler->rings.count;) {
        void *mapped = mmap(NULL, sampler->page + sampler->ring_size, PROT_READ | PROT_WRITE,
                            MAP_SHARED, sampler->rings.items[i].fd, 0);
        if (mapped != MAP_FAILED) {
            sampler->rings.items[i++].header = mapped;
            continue;
        }
        if (sampler->ring_size <= MAX(SMALLEST_RING, sampler->page))
            return false;
        unmap_rings(sampler);
        sampler->ring_size /= 2;
        i = 0;
    }
    return true;
}

/* Each ring belongs to an event that counts nothing, so that it can be had before it is known how
 * large a sample may be. */
static bool open_rings(KernelSampler *sampler)
{
    struct perf_event_attr holder = sampler->event;
    holder.config = PERF_COUNT_SW_DUMMY;
    holder.inherit = false;
    holder.exclude_kernel = holder.exclude_callchain_kernel = true;
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        int fd = open_event(&holder, sampler->target->pid, cpu);
        if (fd < 0 && errno != ENODEV) /* else that CPU is off */
            return false;
        if (fd >= 0)
            ARRAY_PUSH(sampler->rings, (Ring){cpu, .fd = fd, .cpu_timer_fd = -1});
    }
    return sampler->rings.count && map_rings(sampler);
}

static bool open_thread(KernelSampler *sampler, pid_t tid)
{
    struct perf_event_attr *event = &sampler->event;
    for (size_t i = 0; i < sampler->rings.count; i++) {
        Ring *ring = &sampler->rings.items[i];
        int fd = open_event(event, tid, ring->cpu);
        if (fd < 0 && (errno == EACCES || errno == EPERM) && !event->exclude_kernel) {
            event->exclude_kernel = event->exclude_callchain_kernel = true;
            fd = open_event(event, tid, ring->cpu);
        }
        if (fd < 0 && errno == EINVAL && event->read_format) { /* before Linux 6.0 */
            event->read_format = 0;
            return open_thread(sampler, tid);
        }
        if (fd < 0 && errno == EINVAL && event->inherit_thread) { /* before Linux 5.13 */
            event->inherit_thread = false;
            return open_thread(sampler, tid);
        }
        if (fd < 0)
            return errno == ESRCH;
        ARRAY_PUSH(ring->thread_fds, fd);
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return false;
        if (fd > sampler->target->last_kept_fd) {
            errno = EMFILE;
            return false;
        }
    }
    return true;
}

/* A new thread inherits the events of the one that starts it, once that one has them. */
static bool open_threads(KernelSampler *sampler)
{
    SampledProcess *target = sampler->target;
    size_t opened = 0;
    for (int round = 0; round < MOST_LISTINGS && (threads_list(target) || !round); round++)
        for (; opened < target->threads.count; opened++)
            if (!open_thread(sampler, target->threads.items[opened]->tid))
                return false;
    return true;
}

static void explain_refusal(int cause, Error *error)
{
    long paranoia = file_kernel_setting("perf_event_paranoid");
    if (cause == EMFILE || cause == ENFILE)
        error_set(error, "perf_event_open needs a descriptor for each thread and CPU; raise the "
                         "hard limit on open files");
    else if (cause == EACCES && paranoia > 2)
        error_set(error,
                  "kernel.perf_event_paranoid is %ld, which refuses perf_event_open; set it to 2, "
                  "or run as root",
                  paranoia);
    else
        error_set(error,
                  "perf_event_open failed (%s); run as the process's user or as root, and give a "
                  "container CAP_PERFMON",
                  strerror(cause));
}

KernelSampler *kernel_sampler_open(SampledProcess *target, Error *error)
{
    KernelSampler *sampler = xcalloc(1, sizeof *sampler);
    sampler->target = target;
    sampler->page = (size_t)sysconf(_SC_PAGESIZE);
    sampler->event = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof sampler->event,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SAMPLE_INTERVAL_NS,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = registers_perf_mask(),
        .inherit = true,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    bool has_rings = open_rings(sampler);
    sampler->event.inherit_thread = true;
    sampler->event.read_format = PERF_FORMAT_LOST;
    sampler->event.sample_stack_user =
        (uint32_t)MIN(sampler->ring_size / SAMPLES_PER_RING, (size_t)LARGEST_STACK_COPY);
    if (has_rings && open_threads(sampler)) {
        target->misses_kernel = sampler->event.exclude_kernel;
        sampler->machine =
            (TimerMachine){sampler->rings.count, .turn_cost_ns = timer_choice_turn_cost_ns()};
        return sampler;
    }
    explain_refusal(errno, error);
    kernel_sampler_close(sampler);
    return NULL;
}

/* A thread that started while we attached can have both an inherited event and its own. */
static bool is_second_event(TargetThread *thread, const PerfSample *sample, int cpu,
                            uint32_t switches)
{
    uint32_t *first = map_slot(&thread->event_by_cpu, map_pair(switches, (uint32_t)cpu));
    if (*first == NO_ID)
        *first = (uint32_t)sample->id;
    return *first != (uint32_t)sample->id;
}

static void add_sample(KernelSampler *sampler, const PerfSample *sample, const Ring *ring)
{
    SampledProcess *target = sampler->target;
    bool is_of_cpu_timer = sample->id == ring->cpu_timer_id;
    Timers source = is_of_cpu_timer                       ? TIMERS_OF_CPUS
                    : sample->period > SAMPLE_INTERVAL_NS ? TIMERS_SLOW
                                                          : TIMERS_OF_THREADS;
    bool is_earlier = sample->time < sampler->switched_at;
    bool is_own = sample->pid == (uint32_t)target->pid;
    sampler->own_samples += is_own;
    sampler->foreign_samples += !is_own && is_of_cpu_timer;
    /* Two kinds run as they are switched. */
    if (!is_own || source != (is_earlier ? sampler->earlier_timers : sampler->timers))
        return;
    TargetThread *thread = threads_find(target, (pid_t)sample->tid);
    if (!is_of_cpu_timer &&
        is_second_event(thread, sample, ring->cpu, sampler->switches - is_earlier))
        return;
    Addresses *frames = &target->frames;
    frames->count = 0;
    for (Cursor kernel = perf_chain_part(sample->chain, (uint64_t)PERF_CONTEXT_KERNEL);
         cursor_left(&kernel);)
        ARRAY_PUSH(*frames, cursor_u64(&kernel));
    size_t kernel_frames = frames->count;
    Registers registers = registers_of_sample(sample->registers);
    if (registers_know(&registers, REGISTER_PC))
        unwinder_walk(target->unwinder, registers,
                      &(StackMemory){.base = registers.value[REGISTER_SP], .copy = sample->stack},
                      perf_chain_part(sample->chain, (uint64_t)PERF_CONTEXT_USER), frames);
    target_add_samples(target, thread, sample->time,
                       (TakenSamples){1, source == TIMERS_SLOW ? SLOW_TIMER_INTERVALS : 1},
                       kernel_frames);
}

static uint64_t lost_by_event(int fd)
{
    struct {
        uint64_t value, lost;
    } counts;
    return fd >= 0 && read(fd, &counts, sizeof counts) == sizeof counts ? counts.lost : 0;
}

/* The kernel writes its record of a loss before that CPU's next sample, which may never come. */
static uint64_t ask_for_losses(const Ring *ring)
{
    uint64_t lost = ring->lost_by_closed + lost_by_event(ring->cpu_timer_fd);
    for (size_t i = 0; i < ring->thread_fds.count; i++)
        lost += lost_by_event(ring->thread_fds.items[i]);
    return lost;
}

static void tell_losses(KernelSampler *sampler, Ring *ring, uint64_t lost)
{
    if (lost <= ring->lost_told)
        return;
    /* A CPU's timer loses other programs' samples too, presumably in the share that they have. */
    uint64_t count = lost - ring->lost_told;
    if (sampler->foreign_samples)
        count = count * sampler->own_samples / (sampler->own_samples + sampler->foreign_samples);
    target_add_lost(sampler->target, 0,
                    count * (sampler->event.sample_period / SAMPLE_INTERVAL_NS));
    ring->lost_told = lost;
}

static void drain(KernelSampler *sampler, Ring *ring)
{
    const char *data = (const char *)ring->header + sampler->page;
    uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
    bool may_overflow = head - ring->header->data_tail > sampler->ring_size / 2;
    for (uint64_t tail = ring->header->data_tail; tail < head;) {
        size_t at = tail % sampler->ring_size;
        size_t size = ((const struct perf_event_header *)(const void *)(data + at))->size;
        Cursor bytes = cursor_on(data + at, size);
        if (at + size > sampler->ring_size) {
            text_clear(&sampler->record);
            text_append(&sampler->record, data + at, sampler->ring_size - at);
            text_append(&sampler->record, data, at + size - sampler->ring_size);
            bytes = cursor_on(sampler->record.data, size);
        }
        sampler->target->is_behind = head - tail > sampler->ring_size / 8;
        PerfRecord record;
        PerfSample sample;
        if (!perf_take_record(&bytes, &record))
            break;
        ring->lost_in_records += perf_lost_count(&record);
        if (record.type == PERF_RECORD_SAMPLE &&
            perf_read_sample(&record, &sampler->event, &sample))
            add_sample(sampler, &sample, ring);
        tail += size;
        __atomic_store_n(&ring->header->data_tail, tail, __ATOMIC_RELEASE);
    }
    sampler->target->is_behind = false;
    tell_losses(sampler, ring, may_overflow ? ask_for_losses(ring) : 0);
    tell_losses(sampler, ring, ring->lost_in_records);
}

static void close_cpu_timers(KernelSampler *sampler)
{
    for (Ring *ring = sampler->rings.items; ring < ARRAY_END(sampler->rings); ring++) {
        ring->lost_by_closed += lost_by_event(ring->cpu_timer_fd);
        if (ring->cpu_timer_fd >= 0)
            close(ring->cpu_timer_fd);
        ring->cpu_timer_fd = -1;
    }
}

/* That takes root or CAP_PERFMON. */
static bool open_cpu_timers(KernelSampler *sampler)
{
    struct perf_event_attr event = sampler->event;
    event.inherit = event.inherit_thread = false;
    event.exclude_idle = true;
    for (Ring *ring = sampler->rings.items; ring < ARRAY_END(sampler->rings); ring++) {
        int fd = ring->cpu_timer_fd = open_event(&event, -1, ring->cpu);
        if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &ring->cpu_timer_id) != 0 ||
            ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0) {
            close_cpu_timers(sampler);
            return false;
        }
    }
    return true;
}

static void tell_thread_timers(KernelSampler *sampler, unsigned long request)
{
    for (const Ring *ring = sampler->rings.items; ring < ARRAY_END(sampler->rings); ring++)
        for (size_t i = 0; i < ring->thread_fds.count; i++)
            ioctl(ring->thread_fds.items[i], request, 0);
}

static void close_thread_timers(Ring *ring, size_t from, size_t to)
{
    size_t kept = from;
    for (size_t i = from; i < ring->thread_fds.count; i++) {
        int fd = ring->thread_fds.items[i];
        if (i >= to) {
            ring->thread_fds.items[kept++] = fd;
            continue;
        }
        ring->lost_by_closed += lost_by_event(fd);
        close(fd);
    }
    ring->thread_fds.count = kept;
}

static void note_switch(KernelSampler *sampler, Timers timers)
{
    sampler->earlier_timers = sampler->timers;
    sampler->timers = timers;
    sampler->switches++;
    sampler->switched_at = clock_ns();
    sampler->own_samples = sampler->foreign_samples = 0;
}

/* A new period would not reach the timers that threads have inherited, so all are made anew. If
 * that fails, the old ones stay. */
static bool replace_thread_timers(KernelSampler *sampler, Timers timers)
{
    uint64_t old_period = sampler->event.sample_period;
    size_t *old_counts = xcalloc(sampler->rings.count, sizeof *old_counts);
    for (size_t i = 0; i < sampler->rings.count; i++)
        old_counts[i] = sampler->rings.items[i].thread_fds.count;
    sampler->event.sample_period =
        (uint64_t)SAMPLE_INTERVAL_NS * (timers == TIMERS_SLOW ? SLOW_TIMER_INTERVALS : 1);
    bool ok = open_threads(sampler);
    if (ok)
        note_switch(sampler, timers);
    else
        sampler->event.sample_period = old_period;
    for (size_t i = 0; i < sampler->rings.count; i++) {
        Ring *ring = &sampler->rings.items[i];
        close_thread_timers(ring, ok ? 0 : old_counts[i],
                            ok ? old_counts[i] : ring->thread_fds.count);
    }
    free(old_counts);
    return ok;
}

static void switch_timers(KernelSampler *sampler, Timers timers)
{
    if (timers == TIMERS_OF_CPUS) {
        sampler->machine.cpu_timers_are_refused = !open_cpu_timers(sampler);
        if (sampler->machine.cpu_timers_are_refused)
            return;
        note_switch(sampler, timers);
        tell_thread_timers(sampler, PERF_EVENT_IOC_DISABLE);
    } else if (sampler->timers == TIMERS_OF_CPUS) {
        tell_thread_timers(sampler, PERF_EVENT_IOC_ENABLE);
        note_switch(sampler, timers);
        close_cpu_timers(sampler);
    } else {
        sampler->machine.slow_timers_are_refused = !replace_thread_timers(sampler, timers);
    }
}

static void choose_timers(KernelSampler *sampler, uint64_t now)
{
    Usage usage = sampler->target->usage;
    TimerLoad load = {(double)(usage.turns - sampler->counted.turns),
                      (double)(usage.running - sampler->counted.running),
                      (double)(now - sampler->counted_at)};
    /* Timers that are replaced lose what they have counted, and slow ones have counted more. */
    if (load.elapsed_ns <
        COUNT_TURNS_NS * (sampler->timers == TIMERS_SLOW ? SLOW_TIMER_INTERVALS : 1))
        return;
    sampler->counted = usage;
    sampler->counted_at = now;
    Timers timers = timer_choice(sampler->timers, &sampler->machine, load);
    if (timers != sampler->timers)
        switch_timers(sampler, timers);
}

void kernel_sampler_run(KernelSampler *sampler, int stop)
{
    enum { IDLE_PER_LOOK = 10 };
    SampledProcess *target = sampler->target;
    uint64_t next_look = 0;
    sampler->counted_at = clock_ns();
    for (bool goes_on = true; goes_on;) {
        goes_on = pace_sleep(stop, pace_vary(LOOK_NS)) && !target->journal->write_errno;
        uint64_t started = clock_ns();
        for (size_t i = 0; i < sampler->rings.count; i++)
            drain(sampler, &sampler->rings.items[i]);
        if (started >= next_look) {
            uint64_t used = pace_cpu_ns();
            goes_on &= threads_look(target, IDLE_LOOKS, NULL, NULL);
            next_look = started + IDLE_PER_LOOK * (pace_cpu_ns() - used);
            choose_timers(sampler, started);
        }
        journal_flush(target->journal, started - LOOK_NS);
    }
}

void kernel_sampler_close(KernelSampler *sampler)
{
    close_cpu_timers(sampler);
    unmap_rings(sampler);
    for (size_t i = 0; i < sampler->rings.count; i++) {
        Ring *ring = &sampler->rings.items[i];
        close_thread_timers(ring, 0, ring->thread_fds.count);
        ARRAY_FREE(ring->thread_fds);
        close(ring->fd);
    }
    ARRAY_FREE(sampler->rings);
    text_free(&sampler->record);
    free(sampler);
}
