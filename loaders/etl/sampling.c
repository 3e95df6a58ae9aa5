#include "loaders/etl/sampling.h"

#include "loaders/etl/kernel_events.h"
#include "model/core/number.h"

enum { TIMER_SOURCE = 0, MOST_SOURCES = 256, NS_PER_INTERVAL = 100, DISCARD_EVERY = 1 << 14 };

/* A sound trace has about one such stack in a thousand; a trimmed one has most of them wrong. */
#define MOST_FOREIGN_SHARE 0.1

/* NULL past the limit. */
static SampleSource *source_numbered(Sampling *sampling, uint32_t number)
{
    for (size_t i = 0; i < sampling->sources.count; i++)
        if (sampling->sources.items[i].number == number)
            return &sampling->sources.items[i];
    if (sampling->sources.count == MOST_SOURCES)
        return NULL;
    ARRAY_PUSH(sampling->sources, (SampleSource){.number = number});
    return &ARRAY_LAST(sampling->sources);
}

bool sampling_read_sample(Sampling *sampling, Machine *machine, const EtlEvent *event)
{
    enum { IN_DPC_OR_ISR = 3 };
    const EtlRecord *record = &event->record;
    Cursor payload = record->payload;
    uint64_t address = record_pointer(record, &payload);
    uint32_t tid = cursor_u32(&payload);
    uint32_t count_or_source = cursor_u16(&payload);
    if (payload.failed)
        return false;
    bool of_timer = record->id == EVENT_SAMPLE;
    if (tid == 0 && !(of_timer && cursor_u8(&payload) & IN_DPC_OR_ISR))
        return true;
    const SampleSource *source =
        source_numbered(sampling, of_timer ? TIMER_SOURCE : count_or_source);
    if (!source)
        return false;
    stack_join_add_owner(&sampling->join, event, tid, address);
    ARRAY_PUSH(sampling->lives, machine_life(machine, tid));
    ARRAY_PUSH(sampling->source_of, (uint8_t)(source - sampling->sources.items));
    return true;
}

bool sampling_read_interval(Sampling *sampling, Names *names, const EtlEvent *event)
{
    Cursor payload = event->record.payload;
    uint32_t number = cursor_u32(&payload);
    uint32_t interval = cursor_u32(&payload);
    uint32_t old_interval = cursor_u32(&payload);
    SampleSource *source = payload.failed ? NULL : source_numbered(sampling, number);
    if (!source)
        return false;
    NameId name = cursor_utf16_name(&payload, names);
    source->name = name ? name : source->name;
    if (event->record.id == EVENT_SAMPLING_END) {
        source->final_interval = old_interval ? old_interval : interval;
        return true;
    }
    if (!source->intervals.count && event->record.id == EVENT_SET_INTERVAL && old_interval)
        ARRAY_PUSH(source->intervals, (IntervalChange){0, old_interval});
    if (interval)
        ARRAY_PUSH(source->intervals, (IntervalChange){sampling->lives.count, interval});
    return true;
}

static size_t last_source_with_samples(const Sampling *sampling)
{
    size_t last = 0;
    for (size_t i = 0; i < sampling->source_of.count; i++)
        last = MAX(last, sampling->source_of.items[i]);
    return last;
}

/* Whether an interval was set to another value after the source's first sample. */
static bool changes_interval(const Sampling *sampling, size_t index)
{
    const SampleSource *source = &sampling->sources.items[index];
    size_t first = 0;
    while (first < sampling->source_of.count && sampling->source_of.items[first] != index)
        first++;
    for (size_t i = 1; i < source->intervals.count; i++) {
        const IntervalChange *change = &source->intervals.items[i];
        if (change->first_sample > first && change->first_sample < sampling->source_of.count &&
            change->interval != change[-1].interval)
            return true;
    }
    return false;
}

/* A counter's sample weighs its interval, and so does the timer's, in ms, if that changed. Gives
 * the first interval. The last source uses up what was read, so that a long trace's samples are not
 * in memory twice. */
static void collect(const Sampling *sampling, size_t index, const EtlLog *log,
                    const uint32_t *thread_by_life, Samples *out, uint32_t *first_interval)
{
    const SampleSource *source = &sampling->sources.items[index];
    uint32_t interval =
        source->intervals.count ? source->intervals.items[0].interval : source->final_interval;
    bool changes = changes_interval(sampling, index);
    bool is_last = index == last_source_with_samples(sampling);
    for (size_t i = 0, change = 0; i < sampling->lives.count; i++) {
        if (is_last && i % DISCARD_EVERY == 0) {
            alloc_discard_front(sampling->join.owners.items, i * sizeof(StackOwner));
            alloc_discard_front(sampling->lives.items, i * sizeof(uint32_t));
        }
        if (sampling->source_of.items[i] != index)
            continue;
        for (;
             change < source->intervals.count && source->intervals.items[change].first_sample <= i;
             change++)
            interval = source->intervals.items[change].interval;
        *first_interval = out->count ? *first_interval : interval;
        const StackOwner *owner = &sampling->join.owners.items[i];
        Sample sample = {log_time(log, owner->ticks), thread_by_life[sampling->lives.items[i]],
                         owner->stack, SAMPLE_RUNNING};
        samples_add_weighted(out, sample,
                             source->number != TIMER_SOURCE ? MAX(interval, 1U)
                             : changes ? (double)interval * NS_PER_INTERVAL / NS_PER_MS
                                       : 1);
    }
}

void sampling_audit_stacks(Sampling *sampling, Input *input)
{
    StackAudit audit = stack_join_audit(&sampling->join);
    sampling->trusts_stacks =
        (double)audit.foreign <= MOST_FOREIGN_SHARE * (double)audit.with_stack;
    if (!sampling->trusts_stacks)
        notes_add(&input->notes, &input->arena, "etl.foreign-stacks",
                  "%s of %s do not start at their sample's address, as happens when a trace is "
                  "trimmed. Only the sampled addresses are used; open the whole trace for callers",
                  show_count((double)audit.foreign).text,
                  show_counted((double)audit.with_stack, "stack").text);
    else if (sampling->lives.count && !sampling->join.saw_stacks)
        notes_add(&input->notes, &input->arena, "etl.no-stacks",
                  "the samples have no stacks, so there are no callers; record with `wpr -start "
                  "CPU`, or add `-stackwalk Profile` to xperf");
}

/* Without the timer, the counter with the most samples is all there is to rank by. */
static void rank_by_counter(Input *input)
{
    Trace *trace = input->trace;
    Measure *best = trace->ranked;
    for (size_t i = 0; i < trace->measures.count; i++)
        if (trace->measures.items[i]->kind == MEASURE_COUNTER &&
            trace->measures.items[i]->samples.count > best->samples.count)
            best = trace->measures.items[i];
    if (best == trace->ranked)
        return;
    FOR_EACH_SAMPLE (sample, &best->samples)
        samples_add_weighted(&trace->ranked->samples,
                             (Sample){sample.time, sample.thread, sample.stack, SAMPLE_RUNNING},
                             sample.weight);
    measure_settle_periods(trace->ranked, UNIT_EVENT);
    best->is_ranked_too = true;
    trace->ranked->event = best->event;
    trace->ranked->kind = MEASURE_UNSTATED;
    notes_add(&input->notes, &input->arena, "etl.not-time",
              "the trace has no timer samples, so the samples count %s, not time", best->event);
}

void sampling_publish(Sampling *sampling, const EtlLog *log, const uint32_t *thread_by_life,
                      const AddressSpace *space, Input *input)
{
    Trace *trace = input->trace;
    RawStacks raw = {trace->stacks.addresses, .pointer_size = trace->stacks.address_size};
    stack_join_finish(&sampling->join, &raw, sampling->trusts_stacks);
    for (size_t i = 0; i < sampling->sources.count; i++) {
        const SampleSource *source = &sampling->sources.items[i];
        Samples samples = {0};
        uint32_t interval = 0;
        collect(sampling, i, log, thread_by_life, &samples, &interval);
        if (!samples.count)
            continue;
        address_space_resolve_samples(space, &raw, trace, &samples);
        Samples *home = &trace->ranked->samples;
        if (source->number != TIMER_SOURCE) {
            HardwareCounter *counter = trace_counter(
                trace,
                source->name ? source->name : hardware_source_name(trace->names, source->number));
            if (!counter) {
                samples_free(&samples);
                continue;
            }
            if (!source->intervals.count && !source->final_interval)
                counter->measure->unit = UNIT_SAMPLE;
            home = &counter->measure->samples;
        }
        samples_free(home);
        *home = samples;
        if (source->number != TIMER_SOURCE)
            continue;
        if (measure_settle_periods(trace->ranked, UNIT_MS))
            notes_add(&input->notes, &input->arena, "etl.interval-changed",
                      "the sampling interval changed while recording, so each sample is weighted "
                      "by its own interval, in ms");
        else
            trace->ranked->interval = NS_PER_INTERVAL * (int64_t)interval;
    }
    trace->has_stacks = true;
    if (!trace->ranked->samples.count)
        rank_by_counter(input);
}

void sampling_free(Sampling *sampling)
{
    for (size_t i = 0; i < sampling->sources.count; i++)
        ARRAY_FREE(sampling->sources.items[i].intervals);
    stack_join_free(&sampling->join);
    ARRAY_FREE(sampling->lives);
    ARRAY_FREE(sampling->source_of);
    ARRAY_FREE(sampling->sources);
}
