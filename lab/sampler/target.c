#include "lab/sampler/target.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lab/ipc/processes.h"
#include "loaders/clr/address_space.h"

SampledProcess *target_open(pid_t pid, Journal *journal)
{
    enum { SPARE_DESCRIPTORS = 256 };
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    int tasks = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (tasks < 0)
        return NULL;
    SampledProcess *target = xcalloc(1, sizeof *target);
    target->pid = pid;
    target->own_pid = (uint32_t)process_own_id((uint64_t)pid);
    target->tasks = tasks;
    target->journal = journal;
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    target->code.fd = target->stack.fd = open(path, O_RDONLY | O_CLOEXEC);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    target->last_kept_fd = (int)MIN(files.rlim_cur, (rlim_t)INT32_MAX) - SPARE_DESCRIPTORS;
    mappings_open(&target->mappings, pid, target->own_pid, journal, &target->code);
    target->unwinder = unwinder_new(&target->mappings, &target->code);
    return target;
}

void target_close(SampledProcess *target)
{
    unwinder_free(target->unwinder);
    code_copies_free(&target->copies);
    mappings_close(&target->mappings);
    if (target->code.fd >= 0)
        close(target->code.fd);
    close(target->tasks);
    ARRAY_FREE(target->frames);
    ARRAY_FREE(target->written_frames);
    free(target);
}

bool target_is_readable(const SampledProcess *target)
{
    return target->code.fd >= 0;
}

void target_unwind_live(SampledProcess *target, Registers registers)
{
    memory_forget(&target->stack);
    target->frames.count = 0;
    unwinder_walk(target->unwinder, registers, &(StackMemory){.live = &target->stack}, (Cursor){0},
                  &target->frames);
}

/* Without the frames by which the runtime gets to a thread's first managed method. They are the
 * same in every program, and up to 16 deep. */
static size_t depth_from_managed_root(const SampledProcess *target, const Addresses *frames)
{
    MappingRole outer = MAPPING_STARTS_THREADS;
    for (size_t depth = frames->count; depth > 0; depth--) {
        const CodeMapping *mapping = mappings_find(&target->mappings, frames->items[depth - 1]);
        if (!mapping || mapping->role == MAPPING_LIBRARY)
            break;
        if (mapping->role == MAPPING_MANAGED)
            return outer == MAPPING_RUNTIME ? depth : frames->count;
        outer = mapping->role;
    }
    return frames->count;
}

/* Returns the addresses as they are written. */
static Slice prepare_stack(SampledProcess *target, const TargetThread *thread, uint64_t time,
                           const Addresses *frames, size_t kernel_frames)
{
    Addresses *written = &target->written_frames;
    size_t depth = depth_from_managed_root(target, frames);
    written->count = 0;
    for (size_t i = 0; i < depth; i++) {
        ARRAY_PUSH(*written, frames->items[i]);
        if (i < kernel_frames)
            mappings_use_kernel(&target->mappings, frames->items[i], time);
        else if (frames->items[i] != ADDRESS_OF_CUT)
            mappings_use(&target->mappings, frames->items[i], time);
    }
    uint64_t purpose = mappings_thread_frame(&target->mappings, thread->name, time);
    if (purpose && (!depth || ARRAY_LAST(*written) != ADDRESS_OF_CUT))
        ARRAY_PUSH(*written, purpose);
    return (Slice){(const char *)written->items, written->count * sizeof *written->items};
}

void target_add_samples(SampledProcess *target, const TargetThread *thread, uint64_t time,
                        TakenSamples samples, size_t kernel_frames)
{
    if (!samples.count)
        return;
    Slice stack = prepare_stack(target, thread, time, &target->frames, kernel_frames);
    if (!target->is_behind)
        code_copies_add_sample(&target->copies, &target->mappings, target->frames.items,
                               target->frames.count);
    for (uint64_t i = 0; i < samples.count; i++) {
        journal_number(target->journal, samples.intervals);
        journal_add(target->journal, ENTRY_CPU, thread->own_tid, time, stack);
    }
}

/* Every wait ends in the same few functions of the runtime and the C library, which say less than
 * the managed method that called them. A helper thread of the runtime has no other frames. Those of
 * a direct call to the C library stay, since they tell it from a method that the GC holds. */
static Addresses telling_frames(const SampledProcess *target, Addresses wait)
{
    bool has_runtime = false;
    for (size_t i = 0; i < wait.count; i++) {
        const CodeMapping *mapping = mappings_find(&target->mappings, wait.items[i]);
        if (!mapping || mapping->role == MAPPING_LIBRARY)
            return wait;
        if (mapping->role == MAPPING_MANAGED)
            return has_runtime ? (Addresses){.items = wait.items + i, .count = wait.count - i}
                               : wait;
        has_runtime |= mapping->role == MAPPING_RUNTIME;
    }
    return has_runtime ? (Addresses){0} : wait;
}

void target_add_wait(SampledProcess *target, const TargetThread *thread, uint64_t time)
{
    Addresses frames = telling_frames(target, thread->wait);
    if (thread->wait.count && !frames.count)
        return;
    Slice stack = prepare_stack(target, thread, time, &frames, 0);
    journal_number(target->journal, thread->wait_ns);
    journal_add(target->journal, ENTRY_BLOCKED, thread->own_tid, time, stack);
}

void target_add_lost(SampledProcess *target, uint32_t own_tid, uint64_t samples)
{
    if (!samples)
        return;
    journal_number(target->journal, samples);
    journal_add(target->journal, ENTRY_LOST, own_tid, clock_ns(), (Slice){0});
}
