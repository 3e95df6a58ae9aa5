/* Awaits, the thread pool's changes, and what else bears on requests beside their marks. */
#include "loaders/clr/decoder.h"
#include "model/core/sort.h"

#define TASKS_PROVIDER "System.Threading.Tasks.TplEventSource"

static void read_await(void *state, const RuntimeEvent *event, Cursor *payload)
{
    enum { TASK_WAIT_END = 11, ASYNCHRONOUS = 2 };
    Trace *trace = event->trace;
    AwaitEvent await = {event->time, event->thread, trace_activity(trace, event->activity),
                        .stack = event->stack, .resumes = event->type->id == TASK_WAIT_END};
    cursor_take(payload, 4 + 4); /* the scheduler and the current task */
    await.task = cursor_u32(payload);
    Cursor optional = *payload;
    if (!await.resumes && cursor_u32(&optional) != ASYNCHRONOUS)
        return;
    await.continuation = await.resumes ? 0 : cursor_u32(&optional);
    if (!payload->failed)
        ARRAY_PUSH(trace->requests.awaits, await);
}

static void read_pool_goal(void *state, const RuntimeEvent *event, Cursor *payload)
{
    enum { STARVATION = 6, COOPERATIVE_BLOCKING = 8 };
    cursor_take(payload, 8); /* the throughput */
    PoolChange change = {event->time, event->process, .goal = cursor_u32(payload)};
    uint32_t reason = cursor_u32(payload);
    change.reason = reason == STARVATION             ? POOL_STARVED
                    : reason == COOPERATIVE_BLOCKING ? POOL_TASK_BLOCKED
                                                     : POOL_TUNED;
    if (!payload->failed)
        ARRAY_PUSH(event->trace->requests.pool_changes, change);
}

static void read_pool_thread(void *state, const RuntimeEvent *event, Cursor *payload)
{
    PoolChange change = {event->time, event->process, cursor_u32(payload), POOL_NEW_THREAD};
    if (!payload->failed)
        ARRAY_PUSH(event->trace->requests.pool_changes, change);
}

static void read_failure(void *state, const RuntimeEvent *event, Cursor *payload)
{
    NameId activity = trace_activity(event->trace, event->activity);
    if (activity)
        ARRAY_PUSH(event->trace->requests.failures, activity);
}

static int awaits_by_time(const void *left, const void *right)
{
    const AwaitEvent *a = left;
    const AwaitEvent *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->resumes, b->resumes);
}

static int changes_by_time(const void *left, const void *right)
{
    const PoolChange *a = left;
    const PoolChange *b = right;
    return a->process != b->process ? COMPARE(a->process, b->process)
           : a->time != b->time     ? COMPARE(a->time, b->time)
                                    : COMPARE(a->reason, b->reason);
}

static void finish(void *state, const Decoded *decoded)
{
    Trace *trace = decoded->trace;
    RequestLog *log = &trace->requests;
    if (log->awaits.count)
        qsort(log->awaits.items, log->awaits.count, sizeof(AwaitEvent), awaits_by_time);
    if (log->pool_changes.count)
        qsort(log->pool_changes.items, log->pool_changes.count, sizeof(PoolChange),
              changes_by_time);
    for (size_t i = 0; i < log->awaits.count; i++) {
        AwaitEvent *await = &log->awaits.items[i];
        if (await->stack)
            await->stack =
                stack_resolver_stack(decoded->stacks, await->stack,
                                     trace->threads.items[await->thread].process, await->time);
    }
}

static const DecoderRow rows[] = {
    {TASKS_PROVIDER, 10, .read = read_await, .wants_stack = true},
    {TASKS_PROVIDER, 11, .read = read_await},
    {RUNTIME_PROVIDER, 50, .read = read_pool_thread},
    {RUNTIME_PROVIDER, 55, .read = read_pool_goal},
    {HOSTING_PROVIDER, 5, .read = read_failure},
};

const EventDecoder request_decoder = {DECODER_ROWS(rows), .finish = finish};
