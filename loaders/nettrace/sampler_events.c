#include "loaders/nettrace/sampler_events.h"

#include "loaders/clr/schemas.h"
#include "model/core/number.h"

/* Below the addresses that the sampler gives to its own frames. */
enum { ADDRESS_OF_LOSS = 1 };

static int64_t read_ns(Cursor *payload)
{
    uint64_t ns = cursor_varint(payload);
    payload->failed |= ns > INT64_MAX / 4;
    return payload->failed ? 0 : (int64_t)ns;
}

static void read_sampler(void *events, const RuntimeEvent *event, Cursor *payload)
{
    Trace *trace = event->trace;
    Slice name = cursor_slice(payload, cursor_u16(payload));
    int64_t interval = read_ns(payload);
    if (payload->failed)
        return;
    trace->own_sampler = names_intern(trace->names, name);
    trace_measure(trace, MEASURE_CPU, NULL)->interval = interval;
}

static void read_thread_times(void *events, const RuntimeEvent *event, Cursor *payload)
{
    int64_t running = read_ns(payload);
    int64_t runnable = read_ns(payload);
    int64_t elapsed = read_ns(payload);
    if (!payload->failed)
        thread_times_add(&event->trace->threads.items[event->thread].readings, event->time, elapsed,
                         running, runnable);
}

/* What another recorder means by this event's value is not known. */
static void read_wait(void *state, const RuntimeEvent *event, Cursor *payload)
{
    SamplerEvents *events = state;
    int64_t length = event->trace->own_sampler ? read_ns(payload) : 0;
    if (length && event->time > 0)
        ARRAY_PUSH(events->waits, (RecordedWait){event->time, MIN(length, event->time),
                                                 event->thread, event->stack});
}

static void read_loss(void *state, const RuntimeEvent *event, Cursor *payload)
{
    SamplerEvents *events = state;
    uint64_t count = cursor_varint(payload);
    if (count && !payload->failed)
        ARRAY_PUSH(events->losses, (RecordedLoss){event->time, event->thread, count});
}

static const DecoderRow rows[] = {
    {SAMPLER_PROVIDER, .name = "Sampler", .read = read_sampler},
    {SAMPLER_PROVIDER, .name = "ThreadTimes", .read = read_thread_times},
    {SAMPLER_PROVIDER, .name = "LostSamples", .read = read_loss},
    {"Universal.Events", .name = "cswitch", .read = read_wait, .wants_stack = true},
};

const EventDecoder sampler_decoder = {DECODER_ROWS(rows)};

/* A long one is cut up, so that a range of time gets its part of it. */
static void add_wait(Trace *trace, RecordedWait wait)
{
    enum { SHORTEST_PIECE = 10000000, PIECES_OF_TRACE = 256, MOST_PIECES = 16 };
    Samples *samples = &trace_measure(trace, MEASURE_BLOCKED, NULL)->samples;
    int64_t count =
        MIN(1 + wait.length / MAX(trace->duration / PIECES_OF_TRACE, SHORTEST_PIECE), MOST_PIECES);
    int64_t piece = wait.length / count;
    for (int64_t left = count; left > 0; left--)
        samples_add_weighted(
            samples,
            (Sample){wait.end - left * piece + piece / 2, wait.thread, wait.stack, SAMPLE_EXTERNAL},
            (double)piece / NS_PER_MS);
}

/* They stay in the total, as a marked row. */
static void add_losses(const SamplerEvents *events, Trace *trace, AddressSpace *space,
                       RawStacks *raw)
{
    static const char address[sizeof(uint64_t)] = {ADDRESS_OF_LOSS};
    uint32_t stack = names_intern(raw->bytes, (Slice){address, raw->pointer_size});
    for (size_t i = 0; i < events->losses.count; i++) {
        RecordedLoss loss = events->losses.items[i];
        samples_add_weighted(&trace_measure(trace, MEASURE_CPU, NULL)->samples,
                             (Sample){loss.time, loss.thread, stack, SAMPLE_RUNNING},
                             (double)loss.count);
    }
    uint32_t process = trace->threads.items[events->losses.items[0].thread].process;
    ARRAY_PUSH(space->layers[LAYER_SYMBOLS],
               (CodeRange){process, trace_marker_frame(trace, process, MARKER_LOST),
                           ADDRESS_OF_LOSS, ADDRESS_OF_LOSS + 1, TIME_UNKNOWN,
                           .until = TIME_NEVER});
}

void sampler_events_publish(const SamplerEvents *events, Trace *trace, AddressSpace *space,
                            RawStacks *raw)
{
    for (size_t i = 0; i < trace->threads.count; i++)
        thread_times_seal(&trace->threads.items[i].readings);
    for (size_t i = 0; i < events->waits.count; i++)
        add_wait(trace, events->waits.items[i]);
    if (events->losses.count)
        add_losses(events, trace, space, raw);
}

void sampler_events_free(SamplerEvents *events)
{
    ARRAY_FREE(events->waits);
    ARRAY_FREE(events->losses);
}
