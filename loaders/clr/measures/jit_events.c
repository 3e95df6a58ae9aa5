/* The time from the start of a compilation to the load of its code, on one thread. */
#include "loaders/clr/measures/event_samples.h"
#include "model/core/number.h"

enum { LOADED = 143, STARTED = 145, TIER_OSR = 5, DEEPEST_NESTING = 32 };

typedef struct {
    EventSample start;
    uint64_t method, code;
    int64_t end;
    int64_t nested; /* spent in compilations that this one set off */
} Compilation;

typedef ARRAY(Compilation) Compilations;

typedef struct {
    ARRAY(Compilations) open; /* by thread */
    Compilations done;
} JitEvents;

static Compilations *open_on(JitEvents *events, uint32_t thread)
{
    while (events->open.count <= thread)
        ARRAY_PUSH(events->open, (Compilations){0});
    return &events->open.items[thread];
}

static void read_start(void *events, const RuntimeEvent *event, Cursor *payload)
{
    Compilations *open = open_on(events, event->thread);
    /* One that fails never ends. */
    if (open->count == DEEPEST_NESTING)
        memmove(open->items, open->items + 1, --open->count * sizeof *open->items);
    ARRAY_PUSH(*open, (Compilation){event_sample_of(event), .method = cursor_u64(payload)});
}

static void read_load(void *state, const RuntimeEvent *event, Cursor *payload)
{
    JitEvents *events = state;
    Compilations *open = open_on(events, event->thread);
    uint64_t method = cursor_u64(payload);
    size_t depth = open->count;
    while (depth && open->items[depth - 1].method != method)
        depth--;
    if (!depth)
        return;
    Compilation compilation = open->items[open->count = depth - 1];
    compilation.end = MAX(event->time, compilation.start.sample.time);
    cursor_u64(payload); /* module */
    compilation.code = cursor_u64(payload);
    cursor_take(payload, 4 + 4); /* size, token */
    bool is_osr = (cursor_u32(payload) >> 7 & 7) == TIER_OSR;
    Cursor rest = *payload;
    for (int name = 0; name < 3; name++)
        cursor_utf16(&rest, NULL);
    cursor_u16(&rest); /* instance */
    /* Any code version but the first is made while the callers go on with the old one. */
    compilation.start.notes.detail = cursor_u64(&rest) != 0 && !is_osr;
    if (open->count)
        ARRAY_LAST(*open).nested += compilation.end - compilation.start.sample.time;
    if (!payload->failed)
        ARRAY_PUSH(events->done, compilation);
}

static void finish(void *state, const Decoded *decoded)
{
    JitEvents *events = state;
    Trace *trace = decoded->trace;
    for (size_t i = 0; i < events->done.count; i++) {
        Compilation *done = &events->done.items[i];
        Validity unused = ALWAYS_VALID;
        VersionId code = address_space_find(decoded->space,
                                            trace->threads.items[done->start.sample.thread].process,
                                            done->code, done->end, &unused);
        done->start.notes.label = code == NO_ID ? 0 : trace_method_of(trace, code)->name;
        int64_t own = MAX(done->end - done->start.sample.time - done->nested, 0);
        event_sample_add(trace, MEASURE_JIT, done->start, (double)own / NS_PER_MS);
    }
    for (size_t i = 0; i < events->open.count; i++)
        ARRAY_FREE(events->open.items[i]);
    ARRAY_FREE(events->open);
    ARRAY_FREE(events->done);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, STARTED, .read = read_start, .wants_stack = true},
    {RUNTIME_PROVIDER, LOADED, .read = read_load},
};

const EventDecoder jit_decoder = {DECODER_ROWS(rows), sizeof(JitEvents), finish};
