#include "model/requests/blocking.h"

#include "model/core/number.h"
#include "model/trace/frame_roles.h"

/* A thread can be seen blocked in any managed method while the GC holds it. */
static bool can_block(const Trace *trace, const Method *leaf)
{
    static const char *const prefixes[] = {"System.Threading.Thread.Sleep",
                                           "Interop.",
                                           "System.IO.",
                                           "System.ConsolePal.",
                                           "System.Net.Sockets.",
                                           "System.Net.NameResolutionPal."};
    Slice name = names_slice(trace->names, leaf->name);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (slice_starts(name, prefixes[i]))
            return true;
    return leaf->kind == METHOD_UNRESOLVED || leaf->kind == METHOD_NATIVE ||
           slice_find(name, "PInvoke") < name.len;
}

bool blocking_of_sample(const Trace *trace, const StackFacts *stacks, const Measure *measure,
                        const SampleCursor *sample, BlockedSpan *out)
{
    int64_t length = (int64_t)MIN(sample->weight * NS_PER_MS, (double)trace->duration);
    *out = (BlockedSpan){sample->time, sample->time + length, sample->label};
    if (measure->kind != MEASURE_BLOCKED)
        return !placement_is_apart(sample->placement) &&
               (measure->kind == MEASURE_LOCK || measure->kind == MEASURE_WAIT ||
                measure->kind == MEASURE_JIT);
    const Method *leaf = trace_method_of(trace, trace->stacks.nodes.items[sample->stack].version);
    *out = (BlockedSpan){out->from - length / 2, out->to - length / 2,
                         leaf->kind == METHOD_MANAGED ? leaf->name : 0};
    const StackFacts *facts = &stacks[sample->stack];
    return facts->in_handler && !facts->has_wait_event &&
           (facts->in_reported_wait || can_block(trace, leaf));
}

static void flag_those_within(const Trace *trace, MeasureKind kind, bool *flags)
{
    const Measure *events = trace_events_measure(trace, kind);
    TimeRanges *by_thread = xcalloc(trace->threads.count, sizeof *by_thread);
    FOR_EACH_SAMPLE (event, &events->samples) {
        int64_t length = (int64_t)MIN(event.weight * NS_PER_MS, (double)trace->duration);
        ARRAY_PUSH(by_thread[event.thread], (TimeRange){event.time, event.time + length});
    }
    FOR_EACH_SAMPLE (sample, &trace_events_measure(trace, MEASURE_BLOCKED)->samples) {
        const Method *leaf =
            trace_method_of(trace, trace->stacks.nodes.items[sample.stack].version);
        if (!frame_is_il_stub(names_slice(trace->names, leaf->name)))
            continue;
        const TimeRanges *ranges = &by_thread[sample.thread];
        size_t at = time_ranges_first_reaching(ranges, sample.time);
        flags[sample.index] |= at < ranges->count && ranges->items[at].from <= sample.time;
    }
    for (size_t i = 0; i < trace->threads.count; i++)
        ARRAY_FREE(by_thread[i]);
    free(by_thread);
}

bool *blocking_new_reported_flags(const Trace *trace)
{
    size_t count = trace_events_measure(trace, MEASURE_BLOCKED)->samples.count;
    bool *flags = xcalloc(count + 1, sizeof *flags);
    if (count) {
        flag_those_within(trace, MEASURE_LOCK, flags);
        flag_those_within(trace, MEASURE_WAIT, flags);
    }
    return flags;
}

/* The sampler adds up the short waits of one stack, so their span also covers the work between
 * them. Where one thread waits far longer than all the occurrences last, it cannot be waiting in
 * them. */
bool *blocking_new_outside_flags(const Requests *requests, const Measure *measure)
{
    if (measure->kind != MEASURE_BLOCKED || requests_are_served(requests) || !requests->list.count)
        return NULL;
    TimeRange covered = {requests->list.items[0].start, 0};
    double inside = 0;
    for (size_t i = 0; i < requests->list.count; i++) {
        covered.to = MAX(covered.to, requests->list.items[i].end);
        inside += (double)request_length(&requests->list.items[i]);
    }
    bool *is_outside = xcalloc(requests->trace->stacks.nodes.count, sizeof *is_outside);
    double *waited = xcalloc(measure->samples.count, sizeof *waited);
    Map by_thread_and_stack = {0};
    uint32_t pairs = 0;
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        if (sample.time < covered.from || sample.time > covered.to)
            continue;
        uint32_t *pair = map_slot(&by_thread_and_stack, map_pair(sample.thread, sample.stack));
        *pair = *pair == NO_ID ? pairs++ : *pair;
        waited[*pair] += sample.weight * NS_PER_MS;
        is_outside[sample.stack] |= waited[*pair] > 2 * inside;
    }
    map_free(&by_thread_and_stack);
    free(waited);
    return is_outside;
}
