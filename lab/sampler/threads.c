#include "lab/sampler/threads.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/ipc/processes.h"

#define MS UINT64_C(1000000)
#define IDLE_AFTER (100 * MS)
#define TELL_EVERY (10 * MS)
#define KERNEL_TIME_EVERY (30 * MS)
#define LONGEST_WAIT_ENTRY (500 * MS)
enum { FILE_ROOM = 512, LARGEST_PID = 1 << 22 };
enum { STAT_STATE = 3, STAT_USER_TIME = 14, STAT_PROCESSOR = 39 };

/* Empty when the thread has gone. `kept` may be NULL. */
static Slice read_thread_file(SampledProcess *target, pid_t tid, const char *name, int *kept,
                              char *room)
{
    int fd = kept ? *kept : -1;
    if (fd < 0) {
        snprintf(room, FILE_ROOM, "%d/%s", tid, name);
        fd = openat(target->tasks, room, O_RDONLY | O_CLOEXEC);
    }
    ssize_t got = fd < 0 ? 0 : pread(fd, room, FILE_ROOM - 1, 0);
    if (kept && fd <= target->last_kept_fd)
        *kept = fd;
    else if (fd >= 0)
        close(fd);
    size_t len = got > 0 ? (size_t)got : 0;
    room[len] = 0;
    return (Slice){room, len};
}

typedef struct {
    uint64_t user, kernel;
} CoarseTimes;

/* The thread's stat file from that field on, as proc(5) numbers them; empty when it has gone. */
static Slice read_stat(SampledProcess *target, const TargetThread *thread, int field, char *room)
{
    Slice fields = read_thread_file(target, thread->tid, "stat", NULL, room);
    fields = slice_from(fields, slice_find_last(fields, ')'));
    for (int at = 2; at < field; at++)
        slice_take_until(&fields, " ");
    return fields;
}

int threads_last_cpu(SampledProcess *target, const TargetThread *thread)
{
    char room[FILE_ROOM];
    Slice fields = read_stat(target, thread, STAT_PROCESSOR, room);
    return fields.len ? (int)strtol(fields.data, NULL, 10) : -1;
}

/* In ns, but in steps of 10 ms. False when the thread has gone. */
static bool read_coarse_times(SampledProcess *target, const TargetThread *thread,
                              CoarseTimes *times)
{
    char room[FILE_ROOM];
    Slice fields = read_stat(target, thread, STAT_USER_TIME, room);
    char *rest = NULL;
    uint64_t tick = 1000 * MS / (uint64_t)sysconf(_SC_CLK_TCK);
    times->user = strtoull(fields.data, &rest, 10) * tick;
    times->kernel = strtoull(rest, NULL, 10) * tick;
    return fields.len;
}

bool threads_read_usage(SampledProcess *target, TargetThread *thread, Usage *usage)
{
    char room[FILE_ROOM];
    char *rest = room;
    read_thread_file(target, thread->tid, "schedstat", &thread->usage_fd, room);
    usage->running = strtoull(rest, &rest, 10);
    usage->runnable = strtoull(rest, &rest, 10);
    usage->turns = strtoull(rest, &rest, 10);
    if (usage->turns)
        return true;
    /* A kernel can be built to keep no finer figures. */
    CoarseTimes times;
    bool is_there = read_coarse_times(target, thread, &times);
    *usage = (Usage){.running = times.user + times.kernel};
    return is_there;
}

static void read_name(SampledProcess *target, TargetThread *thread, uint64_t now)
{
    char room[FILE_ROOM];
    Slice name = read_thread_file(target, thread->tid, "comm", NULL, room);
    name = slice_until(name, MIN(slice_find(name, "\n"), THREAD_NAME_SIZE - 1U));
    thread->named_at = now;
    if (!name.len || slice_is(name, thread->name))
        return;
    snprintf(thread->name, sizeof thread->name, "%.*s", (int)name.len, name.data);
    text_add_slice(&target->journal->payload, name);
    journal_add(target->journal, ENTRY_THREAD_NAME, thread->own_tid, now, (Slice){0});
}

static uint64_t busy_time(Usage usage)
{
    return usage.running + usage.runnable;
}

TargetThread *threads_find(SampledProcess *target, pid_t tid)
{
    uint32_t *index = map_slot(&target->thread_by_tid, (uint64_t)tid);
    if (*index != NO_ID)
        return target->threads.items[*index];
    *index = (uint32_t)target->threads.count;
    TargetThread *thread = xcalloc(1, sizeof *thread);
    ARRAY_PUSH(target->threads, thread);
    uint64_t now = clock_ns();
    *thread = (TargetThread){.tid = tid, .usage_fd = -1, .state_fd = -1, .told_at = now};
    thread->own_tid = target->own_pid == (uint32_t)target->pid
                          ? (uint32_t)tid
                          : (uint32_t)process_own_id((uint64_t)tid);
    if (!thread->own_tid) /* it has gone, and must not be taken for another */
        thread->own_tid = (uint32_t)tid + LARGEST_PID;
    thread->has_gone = !threads_read_usage(target, thread, &thread->usage);
    thread->looked_at = now;
    thread->origin = now - busy_time(thread->usage);
    if (!target->listed_at) {
        CoarseTimes times;
        read_coarse_times(target, thread, &times);
        thread->kernel_time = times.kernel;
        thread->told = thread->usage;
        thread->sampled = thread->usage.running;
    } else {
        thread->ran_at = now;
    }
    /* The part of an interval that a thread runs last gets a sample with a chance to match. */
    thread->sampled -= map_hash_bytes(&now, sizeof now, 0) % SAMPLE_INTERVAL_NS;
    read_name(target, thread, now);
    return thread;
}

bool threads_list(SampledProcess *target)
{
    size_t known = target->threads.count;
    int fd = openat(target->tasks, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *tasks = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry = NULL; tasks && (entry = readdir(tasks));)
        if (entry->d_name[0] != '.')
            threads_find(target, (pid_t)strtol(entry->d_name, NULL, 10));
    if (tasks)
        closedir(tasks);
    target->listed_at = clock_ns();
    return target->threads.count > known;
}

static void tell_wait(SampledProcess *target, TargetThread *thread, uint64_t now)
{
    if (!thread->wait_ns)
        return;
    target_add_wait(target, thread, now);
    thread->wait_ns = 0;
}

static void tell_times(SampledProcess *target, TargetThread *thread, uint64_t now)
{
    Journal *journal = target->journal;
    journal_number(journal,
                   thread->usage.running - MIN(thread->told.running, thread->usage.running));
    journal_number(journal,
                   thread->usage.runnable - MIN(thread->told.runnable, thread->usage.runnable));
    journal_number(journal, now - thread->told_at);
    journal_add(journal, ENTRY_THREAD_TIMES, thread->own_tid, now, (Slice){0});
    thread->told = thread->usage;
    thread->told_at = now;
}

/* Where the kernel may not be sampled, its time still counts, so that the total is true. */
static void tell_kernel_time(SampledProcess *target, TargetThread *thread, uint64_t now)
{
    CoarseTimes times;
    thread->kernel_time_at = now;
    if (!target->misses_kernel || !read_coarse_times(target, thread, &times) ||
        times.kernel <= thread->kernel_time)
        return;
    uint64_t count = (times.kernel - thread->kernel_time) / SAMPLE_INTERVAL_NS;
    thread->kernel_time += count * SAMPLE_INTERVAL_NS;
    target->frames.count = 0;
    ARRAY_PUSH(target->frames, mappings_unseen_kernel_frame(&target->mappings, now));
    target_add_samples(target, thread, now, (TakenSamples){count, 1}, 1);
}

/* The scheduler's figures are up to date only while the thread is blocked. */
static uint64_t unplaced_time(const TargetThread *thread, uint64_t now)
{
    int64_t time = (int64_t)(now - thread->origin - busy_time(thread->usage) - thread->blocked);
    return (uint64_t)MAX(time, 0);
}

static void add_blocked(TargetThread *thread, uint64_t time)
{
    thread->blocked += time;
    thread->wait_ns += time;
}

typedef enum { STATE_RUNNING, STATE_BLOCKED, STATE_UNCLEAR } ThreadState;

/* Of a blocked thread, it leaves the stack in the target's frames: none if that cannot be read. */
static ThreadState read_state(SampledProcess *target, TargetThread *thread)
{
    char room[FILE_ROOM];
    target->frames.count = 0;
    Slice words = target_is_readable(target)
                      ? read_thread_file(target, thread->tid, "syscall", &thread->state_fd, room)
                      : (Slice){0};
    if (slice_starts(words, "running"))
        return STATE_RUNNING;
    if (!words.len) {
        Slice fields = read_stat(target, thread, STAT_STATE, room);
        return slice_starts(fields, "R") ? STATE_RUNNING
               : fields.len              ? STATE_BLOCKED
                                         : STATE_UNCLEAR;
    }
    /* The call and its arguments, the stack pointer, and the address. */
    Registers registers = {0};
    size_t last = slice_find_last(words, ' ');
    registers_set(&registers, REGISTER_PC, strtoull(words.data + last, NULL, 16));
    registers_set(&registers, REGISTER_SP,
                  strtoull(words.data + slice_find_last(slice_until(words, last), ' '), NULL, 16));
    if (!registers.value[REGISTER_PC]) /* it is ending */
        return STATE_UNCLEAR;
    target_unwind_live(target, registers);
    Usage after;
    bool stood_still = threads_read_usage(target, thread, &after) &&
                       after.turns == thread->usage.turns && after.running == thread->usage.running;
    return stood_still ? STATE_BLOCKED : STATE_UNCLEAR;
}

static bool is_same_stack(const Addresses *a, const Addresses *b)
{
    return a->count == b->count &&
           (!a->count || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

static void note_blocked(SampledProcess *target, TargetThread *thread, uint64_t now)
{
    if (!is_same_stack(&thread->wait, &target->frames)) {
        /* It left the last place at some time between the two looks. */
        if (thread->is_blocked)
            add_blocked(thread, unplaced_time(thread, now) / 2);
        tell_wait(target, thread, now);
        Addresses old = thread->wait;
        thread->wait = target->frames;
        target->frames = old;
    }
    add_blocked(thread, unplaced_time(thread, now));
}

/* Returns whether it is running, or waits for a CPU. */
static bool look_at(SampledProcess *target, TargetThread *thread)
{
    Usage usage;
    uint64_t now = clock_ns();
    if (!threads_read_usage(target, thread, &usage)) {
        thread->has_gone = true;
        return false;
    }
    bool has_run = usage.turns != thread->usage.turns || usage.running != thread->usage.running;
    /* A long wait gets an entry of its own, or the work after it would seem spread over it. */
    if (has_run && thread->is_blocked && thread->looked_at - thread->told_at >= TELL_EVERY)
        tell_times(target, thread, thread->looked_at);
    target->usage.turns += usage.turns - MIN(thread->usage.turns, usage.turns);
    target->usage.running += usage.running - MIN(thread->usage.running, usage.running);
    thread->usage = usage;
    thread->ran_at = has_run ? now : thread->ran_at;
    /* A thread is named as it starts, and seldom later. */
    if (has_run && now - thread->named_at > MIN(now - thread->origin, 1000 * MS) / 2)
        read_name(target, thread, now);
    ThreadState state = STATE_BLOCKED;
    if (thread->is_blocked && !has_run && usage.turns)
        add_blocked(thread, unplaced_time(thread, now));
    else if ((state = read_state(target, thread)) == STATE_BLOCKED)
        note_blocked(target, thread, now);
    else if (thread->is_blocked) /* until it woke, which was halfway as likely as not */
        add_blocked(thread, MIN(unplaced_time(thread, now), (now - thread->looked_at) / 2));
    thread->is_blocked = state == STATE_BLOCKED;
    thread->looked_at = now;
    if (!thread->is_blocked || thread->wait_ns >= LONGEST_WAIT_ENTRY)
        tell_wait(target, thread, now);
    if (busy_time(usage) != busy_time(thread->told) && now - thread->told_at >= TELL_EVERY)
        tell_times(target, thread, now);
    if (thread->ran_at > thread->kernel_time_at &&
        now - thread->kernel_time_at >= KERNEL_TIME_EVERY)
        tell_kernel_time(target, thread, now);
    return state == STATE_RUNNING;
}

uint64_t threads_due_samples(const TargetThread *thread, uint64_t running)
{
    return (uint64_t)MAX((int64_t)(running - thread->sampled), 0) / SAMPLE_INTERVAL_NS;
}

static void end_thread(SampledProcess *target, TargetThread *thread)
{
    tell_wait(target, thread, thread->looked_at);
    tell_times(target, thread, thread->looked_at);
    tell_kernel_time(target, thread, clock_ns());
    if (target->samples_by_stopping)
        target_add_lost(target, thread->own_tid,
                        threads_due_samples(thread, thread->usage.running));
    if (thread->usage_fd >= 0)
        close(thread->usage_fd);
    if (thread->state_fd >= 0)
        close(thread->state_fd);
    ARRAY_FREE(thread->wait);
    map_free(&thread->event_by_cpu);
    free(thread);
}

static void drop_gone_threads(SampledProcess *target)
{
    size_t kept = 0;
    map_free(&target->thread_by_tid);
    for (size_t i = 0; i < target->threads.count; i++) {
        TargetThread *thread = target->threads.items[i];
        if (thread->has_gone && !thread->is_seized) {
            end_thread(target, thread);
            continue;
        }
        map_put(&target->thread_by_tid, (uint64_t)thread->tid, (uint32_t)kept);
        target->threads.items[kept++] = thread;
    }
    target->threads.count = kept;
}

bool threads_look(SampledProcess *target, size_t idle_count,
                  void (*on_running)(void *context, TargetThread *thread), void *context)
{
    enum { THREADS_LISTED_PER_MS = 100 };
    struct stat tasks;
    uint64_t now = clock_ns();
    size_t count = target->threads.count;
    if (fstat(target->tasks, &tasks) != 0)
        return false;
    /* The folder has a link for each thread. Listing thousands takes a while, so it is done less.
     */
    uint64_t pause = tasks.st_nlink == count + 2 ? 1000 * MS : count / THREADS_LISTED_PER_MS * MS;
    if (now - target->listed_at >= pause)
        threads_list(target);
    count = target->threads.count;
    bool any_gone = false;
    for (size_t i = 0; i < count; i++) {
        TargetThread *thread = target->threads.items[i];
        bool has_turn = (i + count - target->next_idle % count) % count < idle_count;
        bool is_due = has_turn || !thread->is_blocked || thread->ran_at + IDLE_AFTER > now;
        if (is_due && !thread->is_seized && !thread->has_gone && look_at(target, thread) &&
            on_running)
            on_running(context, thread);
        any_gone |= thread->has_gone;
    }
    target->next_idle = count ? (target->next_idle + idle_count) % count : 0;
    if (any_gone)
        drop_gone_threads(target);
    return target->threads.count;
}

void threads_close(SampledProcess *target)
{
    for (size_t i = 0; i < target->threads.count; i++) {
        TargetThread *thread = target->threads.items[i];
        if (!thread->has_gone)
            look_at(target, thread);
        end_thread(target, thread);
    }
    ARRAY_FREE(target->threads);
    map_free(&target->thread_by_tid);
}
