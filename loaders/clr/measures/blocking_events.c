/* Lock contentions and waits. A contention blocks in a wait, and Monitor.Wait can contend for its
 * lock, so they are read together: no moment of a thread counts for both. */
#include <inttypes.h>
#include <stdio.h>

#include "loaders/clr/measures/event_samples.h"
#include "model/core/number.h"

enum { LOCK_START = 81, LOCK_STOP = 91, WAIT_START = 301, WAIT_STOP = 302 };
enum { PROCESS_INFO = 1, RUNDOWN_BEGINS = 148 };

typedef struct {
    EventSample lock, wait;
    bool in_lock, in_wait;
    int64_t locked_in_wait;
    int64_t last_event;
} BlockedThread;

typedef struct {
    ARRAY(BlockedThread) threads;
    Map lock_names;
    int64_t last_event;
    int64_t stopping, rundown; /* when each began; 0 if the trace does not say */
} Blocking;

static BlockedThread *thread_of(Blocking *blocking, const RuntimeEvent *event)
{
    while (blocking->threads.count <= event->thread)
        ARRAY_PUSH(blocking->threads, (BlockedThread){0});
    blocking->last_event = MAX(blocking->last_event, event->time);
    return &blocking->threads.items[event->thread];
}

/* By its id, since its object can move. The model gives it a name. */
static NameId lock_label(Blocking *blocking, const RuntimeEvent *event, uint64_t id)
{
    NameId *label = map_slot(&blocking->lock_names, map_hash_bytes(&id, sizeof id, event->process));
    if (*label == NO_ID) {
        char text[40];
        snprintf(text, sizeof text, "%" PRIu32 "/%" PRIx64, event->process, id);
        *label = names_intern(event->trace->names, slice_of(text));
    }
    return *label;
}

static void read_lock_start(void *blocking, const RuntimeEvent *event, Cursor *payload)
{
    BlockedThread *thread = thread_of(blocking, event);
    Cursor optional = *payload;    /* the lock and its owner are there from .NET 8 on */
    cursor_take(&optional, 1 + 2); /* flags, instance */
    uint64_t id = cursor_uint(&optional, event->pointer_size);
    cursor_take(&optional, event->pointer_size); /* the object */
    uint64_t owner = cursor_u64(&optional);
    thread->lock = event_sample_of(event);
    thread->lock.notes.label = id ? lock_label(blocking, event, id) : 0;
    thread->lock.notes.detail = owner ? trace_thread(event->trace, event->process, owner) : NO_ID;
    thread->in_lock = true;
}

static void end_lock(BlockedThread *thread, Trace *trace, double ns)
{
    event_sample_add(trace, MEASURE_LOCK, thread->lock, ns / NS_PER_MS);
    thread->locked_in_wait += thread->in_wait ? (int64_t)ns : 0;
    thread->in_lock = false;
}

static void read_lock_stop(void *blocking, const RuntimeEvent *event, Cursor *payload)
{
    BlockedThread *thread = thread_of(blocking, event);
    Cursor optional = *payload;
    cursor_take(&optional, 1 + 2);
    uint64_t bits = cursor_u64(&optional);
    double stated = 0;
    memcpy(&stated, &bits, sizeof stated);
    /* Without its start, it began before the trace, and only what lies within counts. */
    double longest = (double)MAX(
        event->time - (thread->in_lock ? thread->lock.sample.time : thread->last_event), 0);
    /* The runtime's own clock starts a little before it writes the start. */
    double ns =
        stated > 0 && stated < longest + (thread->in_lock ? NS_PER_MS : 0) ? stated : longest;
    if (!thread->in_lock) {
        thread->lock = event_sample_of(event);
        thread->lock.sample.time -= (int64_t)ns;
        thread->lock.notes.detail = NO_ID;
    }
    if (thread->in_lock || stated > 0)
        end_lock(thread, event->trace, ns);
    thread->last_event = event->time;
}

static void read_wait_start(void *blocking, const RuntimeEvent *event, Cursor *payload)
{
    BlockedThread *thread = thread_of(blocking, event);
    if (thread->in_lock)
        return;
    thread->wait = event_sample_of(event);
    thread->in_wait = true;
    thread->locked_in_wait = 0;
}

static void end_wait(BlockedThread *thread, Trace *trace, int64_t time)
{
    int64_t ns =
        MAX(time - thread->wait.sample.time, thread->locked_in_wait) - thread->locked_in_wait;
    event_sample_add(trace, MEASURE_WAIT, thread->wait, (double)ns / NS_PER_MS);
    thread->in_wait = false;
    thread->last_event = time;
}

/* One without its start has no stack, so nothing tells it from an idle thread's. */
static void read_wait_stop(void *blocking, const RuntimeEvent *event, Cursor *payload)
{
    BlockedThread *thread = thread_of(blocking, event);
    if (thread->in_wait && !thread->in_lock)
        end_wait(thread, event->trace, event->time);
}

static void read_ending(void *state, const RuntimeEvent *event, Cursor *payload)
{
    Blocking *blocking = state;
    int64_t *time = event->type->id == RUNDOWN_BEGINS ? &blocking->rundown : &blocking->stopping;
    *time = MAX(*time, event->time);
}

/* A thread that is still blocked, as in a deadlock, counts until the recording began to stop. From
 * then on its stop would not be recorded. Where events were lost, its stop may be among them. */
static void finish(void *state, const Decoded *decoded)
{
    Blocking *blocking = state;
    const Quality *quality = &decoded->loading->input->quality;
    bool is_whole = !quality->lost_events && !quality->damaged_events;
    int64_t end = blocking->stopping > blocking->last_event  ? blocking->stopping
                  : blocking->rundown > blocking->last_event ? blocking->rundown
                                                             : decoded->trace->duration;
    for (size_t i = 0; is_whole && i < blocking->threads.count; i++) {
        BlockedThread *thread = &blocking->threads.items[i];
        if (thread->in_lock)
            end_lock(thread, decoded->trace, (double)MAX(end - thread->lock.sample.time, 0));
        if (thread->in_wait)
            end_wait(thread, decoded->trace, end);
    }
    ARRAY_FREE(blocking->threads);
    map_free(&blocking->lock_names);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, LOCK_START, .read = read_lock_start, .wants_stack = true},
    {RUNTIME_PROVIDER, LOCK_STOP, .read = read_lock_stop},
    {RUNTIME_PROVIDER, WAIT_START, .read = read_wait_start, .wants_stack = true},
    {RUNTIME_PROVIDER, WAIT_STOP, .read = read_wait_stop},
    {RUNDOWN_PROVIDER, RUNDOWN_BEGINS, .read = read_ending},
    {"Microsoft-DotNETCore-EventPipe", PROCESS_INFO, .read = read_ending},
};

const EventDecoder blocking_decoder = {DECODER_ROWS(rows), sizeof(Blocking), finish};
