/* Reads the events of the GC keyword. */
#include "loaders/clr/gc_history.h"

typedef struct {
    GcHistory history;
    Map suspends_for_gc; /* by thread: 1 from its request for a GC's pause until it restarts */
} GcEvents;

static GcEvent event_of(const RuntimeEvent *event)
{
    return (GcEvent){event->time, event->process, event->thread, .kind = event->type->id};
}

static void keep(GcEvents *gc, GcEvent event, const Cursor *payload)
{
    if (!payload->failed)
        ARRAY_PUSH(gc->history.events, event);
}

static void keep_sizes(GcEvents *gc, const RuntimeEvent *event, const GcSizes *sizes,
                       const Cursor *payload)
{
    GcEvent own = event_of(event);
    own.sizes = (uint32_t)gc->history.sizes.count;
    ARRAY_PUSH(gc->history.sizes, *sizes);
    keep(gc, own, payload);
}

/* The sampler suspends too, a thousand times a second, and its suspensions overlap the GC's. */
static void read_suspending(void *state, const RuntimeEvent *event, Cursor *payload)
{
    enum { FOR_GC = 1, FOR_GC_PREPARATION = 6 };
    GcEvents *gc = state;
    uint32_t reason = cursor_u32(payload);
    bool for_gc = reason == FOR_GC || reason == FOR_GC_PREPARATION;
    map_put(&gc->suspends_for_gc, event->thread, for_gc);
    GcEvent own = event_of(event);
    own.number = for_gc ? cursor_u32(payload) : 0;
    if (for_gc)
        keep(gc, own, payload);
}

static void read_suspension_step(void *state, const RuntimeEvent *event, Cursor *payload)
{
    GcEvents *gc = state;
    if (map_get(&gc->suspends_for_gc, event->thread) != 1)
        return;
    map_put(&gc->suspends_for_gc, event->thread, event->type->id != GC_EVENT_RESTARTED);
    keep(gc, event_of(event), payload);
}

static void read_trigger(void *state, const RuntimeEvent *event, Cursor *payload)
{
    GcEvent own = event_of(event);
    own.stack = event->stack;
    keep(state, own, payload);
}

static void read_start(void *state, const RuntimeEvent *event, Cursor *payload)
{
    GcEvent own = event_of(event);
    own.number = cursor_u32(payload);
    own.generation = cursor_u32(payload);
    own.reason = cursor_u32(payload);
    own.type = cursor_u32(payload);
    payload->failed |= own.generation > GEN_2;
    keep(state, own, payload);
}

static void read_end(void *state, const RuntimeEvent *event, Cursor *payload)
{
    GcEvent own = event_of(event);
    own.number = cursor_u32(payload);
    keep(state, own, payload);
}

static void read_sizes(void *state, const RuntimeEvent *event, Cursor *payload)
{
    GcSizes sizes = {0};
    for (size_t i = 0; i <= GEN_LARGE; i++) {
        sizes.after[i] = (double)cursor_u64(payload);
        sizes.promoted += (double)cursor_u64(payload);
    }
    cursor_take(payload, 16); /* what awaits finalizing */
    sizes.pinned_objects = cursor_u32(payload);
    Cursor since_5 = *payload;
    cursor_take(&since_5, 10); /* sync blocks, handles, instance */
    sizes.after[GEN_PINNED] = (double)cursor_u64(&since_5);
    sizes.promoted += (double)cursor_u64(&since_5);
    keep_sizes(state, event, &sizes, payload);
}

static void read_size(Cursor *payload, size_t pointer_size, double *size, double *objects)
{
    *size = (double)cursor_uint(payload, pointer_size);
    *objects = *size - (double)cursor_uint(payload, pointer_size); /* the free list */
    *objects -= (double)cursor_uint(payload, pointer_size);        /* gaps too small for it */
}

static void read_one_heap(void *state, const RuntimeEvent *event, Cursor *payload)
{
    size_t pointer = event->pointer_size;
    GcSizes sizes = {0};
    cursor_take(payload, 2 + 7 * pointer + 6 * sizeof(uint32_t));
    uint32_t count = cursor_u32(payload);
    for (size_t i = 0; i < MIN(count, (uint32_t)GENERATION_COUNT); i++) {
        read_size(payload, pointer, &sizes.before[i], &sizes.objects_before[i]);
        read_size(payload, pointer, &sizes.after[i], &sizes.objects_after[i]);
        cursor_take(payload, 4 * pointer);
    }
    keep_sizes(state, event, &sizes, payload);
}

static void read_all_heaps(void *state, const RuntimeEvent *event, Cursor *payload)
{
    GcEvent own = event_of(event);
    cursor_u64(payload);
    own.heaps = cursor_u32(payload);
    cursor_take(payload, 12);
    own.mechanisms = cursor_u32(payload);
    keep(state, own, payload);
}

static void read_dynamic(void *state, const RuntimeEvent *event, Cursor *payload)
{
    Process *process = &event->trace->processes.items[event->process];
    if (process->gc_mode == GC_MODE_DATAS)
        return;
    Text name = {0};
    cursor_utf16(payload, &name);
    /* .NET 8 has the first spelling. */
    if (slice_starts(text_slice(&name), "HeapCount") ||
        slice_starts(text_slice(&name), "SizeAdaptation"))
        process->gc_mode = GC_MODE_DATAS;
    text_free(&name);
}

static void read_startup_flags(void *state, const RuntimeEvent *event, Cursor *whole)
{
    enum { STARTUP_SERVER_GC = 0x1000 };
    Process *process = &event->trace->processes.items[event->process];
    Cursor payload = *whole;
    cursor_take(&payload, 20);
    uint32_t flags = cursor_u32(&payload);
    if (!payload.failed && process->gc_mode == GC_MODE_UNKNOWN)
        process->gc_mode = flags & STARTUP_SERVER_GC ? GC_MODE_SERVER : GC_MODE_WORKSTATION;
}

/* A session takes no other events while it writes its rundown, which can last for seconds. */
static void read_rundown_start(void *state, const RuntimeEvent *event, Cursor *payload)
{
    Process *process = &event->trace->processes.items[event->process];
    process->watched_to = MAX(process->watched_to, event->time);
}

static void finish(void *state, const Decoded *decoded)
{
    GcEvents *gc = state;
    gc_history_replay(&gc->history, decoded);
    ARRAY_FREE(gc->history.events);
    ARRAY_FREE(gc->history.sizes);
    map_free(&gc->suspends_for_gc);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, GC_EVENT_SUSPENDING, .read = read_suspending},
    {RUNTIME_PROVIDER, GC_EVENT_SUSPENDED, .read = read_suspension_step},
    {RUNTIME_PROVIDER, GC_EVENT_RESTARTED, .read = read_suspension_step},
    {RUNTIME_PROVIDER, GC_EVENT_TRIGGER, .read = read_trigger, .wants_stack = true},
    {RUNTIME_PROVIDER, GC_EVENT_START, .read = read_start},
    {RUNTIME_PROVIDER, GC_EVENT_END, .read = read_end},
    {RUNTIME_PROVIDER, GC_EVENT_SIZES, .read = read_sizes},
    {RUNTIME_PROVIDER, GC_EVENT_ONE_HEAP, .read = read_one_heap},
    {RUNTIME_PROVIDER, GC_EVENT_ALL_HEAPS, .read = read_all_heaps},
    {RUNTIME_PROVIDER, 39, .read = read_dynamic},
    {RUNTIME_PROVIDER, 187, .read = read_startup_flags},
    {RUNDOWN_PROVIDER, 187, .read = read_startup_flags},
    {RUNDOWN_PROVIDER, 148, .read = read_rundown_start},
};

const EventDecoder gc_decoder = {DECODER_ROWS(rows), sizeof(GcEvents), finish};
