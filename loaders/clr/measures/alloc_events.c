/* Allocated bytes, from the samples of .NET 10 or from the ticks of any runtime. */
#include <math.h>

#include "loaders/clr/measures/event_samples.h"

enum { LARGE_OBJECT_HEAP = 1 };
enum { TICK = 10, SAMPLED = 303, BYTES_PER_SAMPLE = 100 * 1024, KNOWN_SIZES = 1021 };

typedef struct {
    Map types;
    Samples ticks;
    Map sampled_processes;
    struct {
        uint64_t size;
        double weight;
    } known[KNOWN_SIZES];
} Allocations;

static void read_tick(void *state, const RuntimeEvent *event, Cursor *payload)
{
    Allocations *allocations = state;
    EventSample tick = event_sample_of(event);
    uint64_t bytes = cursor_u32(payload);
    tick.notes.detail =
        cursor_u32(payload) == LARGE_OBJECT_HEAP ? TICK_OF_LARGE_OBJECTS : TICK_OF_SMALL_OBJECTS;
    /* Before .NET Framework 4.5 it ends here, with the runtime's instance. */
    if (cursor_left(payload) > 2) {
        cursor_u16(payload);
        bytes = cursor_u64(payload);
        cursor_take(payload, event->pointer_size); /* type */
        tick.notes.label =
            event_sample_read_label(&allocations->types, event->trace->names, payload);
    }
    payload->failed |= bytes > INT64_MAX;
    if (!payload->failed)
        samples_add_noted(&allocations->ticks, tick.sample, (double)bytes, tick.notes);
}

/* Each byte is picked with one chance in 102,400, so an object stands for its size over the chance
 * that any of its bytes is. */
static double unbiased_bytes(double size)
{
    return size / -expm1(size * log1p(-1.0 / BYTES_PER_SAMPLE));
}

static void read_sample(void *state, const RuntimeEvent *event, Cursor *payload)
{
    Allocations *allocations = state;
    EventSample sample = event_sample_of(event);
    cursor_take(payload, 4U + 2 + event->pointer_size); /* heap, instance, type */
    sample.notes.label = event_sample_read_label(&allocations->types, event->trace->names, payload);
    cursor_take(payload, event->pointer_size); /* address */
    uint64_t size = cursor_u64(payload);
    payload->failed |= size == 0 || size > INT64_MAX;
    if (payload->failed)
        return;
    size_t slot = size % KNOWN_SIZES;
    if (allocations->known[slot].size != size) {
        allocations->known[slot].size = size;
        allocations->known[slot].weight = unbiased_bytes((double)size);
    }
    sample.notes.detail = (uint32_t)MIN(size, UINT32_MAX);
    map_put(&allocations->sampled_processes, event->process, true);
    event_sample_add(event->trace, MEASURE_ALLOC, sample, allocations->known[slot].weight);
}

/* A process that has both would count its bytes twice. */
static void finish(void *state, const Decoded *decoded)
{
    Allocations *allocations = state;
    Trace *trace = decoded->trace;
    FOR_EACH_SAMPLE (tick, &allocations->ticks) {
        if (map_get(&allocations->sampled_processes, trace->threads.items[tick.thread].process) !=
            NO_ID)
            continue;
        Measure *measure = trace_measure(trace, MEASURE_ALLOC, NULL);
        samples_add_noted(&measure->samples,
                          (Sample){tick.time, tick.thread, tick.stack, tick.state}, tick.weight,
                          (SampleNotes){tick.label, tick.activity, tick.detail});
        measure->doubt =
            "these are allocation ticks, which charge each 100 kB to its last object: the "
            "total is right, but code that allocates in a fixed pattern can get far too "
            "much or nothing. On .NET 10 and later, `clrlens collect --profile alloc` "
            "samples without that bias";
    }
    samples_free(&allocations->ticks);
    map_free(&allocations->types);
    map_free(&allocations->sampled_processes);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, TICK, .read = read_tick, .wants_stack = true, .sole_measure = "alloc"},
    {RUNTIME_PROVIDER, SAMPLED, .read = read_sample, .wants_stack = true, .sole_measure = "alloc"},
};

const EventDecoder alloc_decoder = {DECODER_ROWS(rows), sizeof(Allocations), finish};
