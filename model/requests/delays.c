#include "model/requests/delays.h"

#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/requests/blocking.h"
#include "model/runtime/topics.h"

/* A sampled wait is written at the look after it, so it was seen near the start of its span. */
static uint32_t owner_of_blocking(const Owners *owners, const Measure *measure, SampleCursor sample,
                                  const BlockedSpan *span)
{
    uint32_t request = owners_of_sample(owners, measure, &sample);
    sample.time = span->from;
    return request == NO_ID && measure->kind == MEASURE_BLOCKED
               ? owners_of_sample(owners, measure, &sample)
               : request;
}

static void add_blockings(const Owners *owners, const Measure *measure, TimePart part, Delays *out)
{
    bool *is_outside = blocking_new_outside_flags(owners->requests, measure);
    bool *is_reported = measure->kind == MEASURE_BLOCKED
                            ? blocking_new_reported_flags(owners->requests->trace)
                            : NULL;
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        if (is_reported && is_reported[sample.index])
            continue;
        BlockedSpan span;
        uint32_t request =
            blocking_of_sample(owners->requests->trace, owners->stacks, measure, &sample, &span)
                ? owner_of_blocking(owners, measure, sample, &span)
                : NO_ID;
        if (request != NO_ID && !(is_outside && is_outside[sample.stack]))
            ARRAY_PUSH(*out,
                       (Delay){span.from, span.to, 0, request, part,
                               stack_facts_site(&owners->stacks[sample.stack]), .label = span.label,
                               .is_sampled = measure->kind == MEASURE_BLOCKED});
    }
    free(is_outside);
    free(is_reported);
}

/* False when it is not known how much time a sample stands for. */
static bool add_cpu_samples(const Owners *owners, const Measure *measure, Delays *out)
{
    double ns = measure->unit == UNIT_MS       ? NS_PER_MS
                : measure->unit == UNIT_SAMPLE ? (double)measure->interval
                                               : 0;
    double longest = (double)owners->requests->trace->duration;
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        uint32_t request = ns > 0 ? owners_of_sample(owners, measure, &sample) : NO_ID;
        if (request != NO_ID)
            ARRAY_PUSH(*out, (Delay){sample.time, sample.time,
                                     (int64_t)MIN(sample.weight * ns, longest), request, PART_CPU,
                                     .site = stack_facts_site(&owners->stacks[sample.stack])});
    }
    return ns > 0;
}

/* False when some calls cannot be timed. */
static bool add_child_calls(const Owners *owners, Delays *out)
{
    const Trace *trace = owners->requests->trace;
    if (strcmp(owners->requests->activity, HTTP_CALL) == 0)
        return false;
    Requests calls = requests_find(trace, NULL, HTTP_CALL);
    bool all_timed = true;
    for (size_t i = 0; i < calls.list.count && work_is_kept(i, calls.list.count); i++) {
        const Request *call = &calls.list.items[i];
        const Mark *mark = &trace->marks.items[call->start_mark];
        uint32_t request =
            owners_of_event(owners, mark->activity, mark->thread, mark->time, mark->stack);
        if (request == NO_ID)
            continue;
        all_timed &= call->state != REQUEST_UNTIMED;
        ARRAY_PUSH(*out, (Delay){call->start, call->end, 0, request, .part = PART_CHILD,
                                 owners->stacks[mark->stack].mine, call->label, mark->stack});
    }
    requests_free(&calls);
    return all_timed;
}

/* An async method that awaits makes its callers await too. Only the innermost of such a chain is
 * a delay, since the outer ones also last while the method runs. */
typedef struct {
    const Owners *owners;
    const AwaitEvent *events;
    int64_t *resumed;     /* by event; TIME_NEVER if it is not in the trace */
    Map await_by_task;    /* the latest that awaits it */
    Map task_that_awaits; /* as a set */
} AwaitChains;

static uint64_t task_key(const AwaitChains *chains, const AwaitEvent *event, uint32_t task)
{
    return map_pair(chains->owners->requests->trace->threads.items[event->thread].process, task);
}

/* False when the trace has no resumption, as below level 5. */
static bool link_awaits(AwaitChains *chains, size_t count)
{
    Map resumption_by_task = {0};
    for (uint32_t i = (uint32_t)count; i-- > 0 && work_is_kept(count - 1 - i, count);) {
        const AwaitEvent *event = &chains->events[i];
        uint64_t key = task_key(chains, event, event->task);
        if (event->resumes) {
            map_put(&resumption_by_task, key, i);
            continue;
        }
        uint32_t resumption = map_get(&resumption_by_task, key);
        chains->resumed[i] = resumption == NO_ID ? TIME_NEVER : chains->events[resumption].time;
        map_put(&chains->await_by_task, key, i);
        map_put(&chains->task_that_awaits, task_key(chains, event, event->continuation), 1);
    }
    bool has_resumptions = resumption_by_task.count > 0;
    map_free(&resumption_by_task);
    return has_resumptions;
}

static StackId await_stack(const AwaitChains *chains, const AwaitEvent *innermost)
{
    enum { LONGEST_CHAIN = 64 };
    const StackFacts *stacks = chains->owners->stacks;
    const AwaitEvent *event = innermost;
    for (int depth = 0; depth < LONGEST_CHAIN; depth++) {
        if (stacks[event->stack].mine != NO_ID)
            return event->stack;
        uint32_t outer =
            map_get(&chains->await_by_task, task_key(chains, event, event->continuation));
        if (outer == NO_ID)
            break;
        event = &chains->events[outer];
    }
    return innermost->stack;
}

static bool add_awaits(const Owners *owners, Delays *out)
{
    const RequestLog *log = &owners->requests->trace->requests;
    AwaitChains chains = {owners, log->awaits.items,
                          .resumed = xcalloc(log->awaits.count + 1, sizeof(int64_t))};
    bool are_timed = link_awaits(&chains, log->awaits.count);
    for (size_t i = 0; are_timed && i < log->awaits.count && work_is_kept(i, log->awaits.count);
         i++) {
        const AwaitEvent *event = &chains.events[i];
        if (event->resumes ||
            map_get(&chains.task_that_awaits, task_key(&chains, event, event->task)) == 1)
            continue;
        uint32_t index =
            owners_of_event(owners, event->activity, event->thread, event->time, event->stack);
        const Request *request = index == NO_ID ? NULL : &owners->requests->list.items[index];
        /* One that outlasts its request did not hold it. */
        if (!request || (chains.resumed[i] > request->end && request->state != REQUEST_OPEN))
            continue;
        StackId stack = await_stack(&chains, event);
        ARRAY_PUSH(*out,
                   (Delay){event->time, MIN(chains.resumed[i], request->end), 0, index, PART_AWAIT,
                           stack_facts_site(&owners->stacks[stack]), .stack = stack});
    }
    free(chains.resumed);
    map_free(&chains.await_by_task);
    map_free(&chains.task_that_awaits);
    return are_timed || !log->awaits.count;
}

static int64_t request_of_delay(const void *delays, uint32_t id)
{
    return ((const Delay *)delays)[id].request;
}

static int by_request_part_and_start(const void *delays, uint32_t left, uint32_t right)
{
    const Delay *a = (const Delay *)delays + left;
    const Delay *b = (const Delay *)delays + right;
    return a->request != b->request ? COMPARE(a->request, b->request)
           : a->part != b->part     ? COMPARE(a->part, b->part)
           : a->from != b->from     ? COMPARE(a->from, b->from)
                                    : COMPARE(b->to, a->to);
}

/* The first sort leaves little for the second to do. */
static Delays sorted(Delays found)
{
    uint32_t *order = sort_unsorted_ids(found.count);
    sort_ids_by_key(order, found.count, request_of_delay, found.items);
    sort_ids_while(order, found.count, by_request_part_and_start, found.items, work_is_kept);
    Delays delays = {0};
    ARRAY_RESERVE(delays, found.count);
    for (size_t i = 0; i < found.count && work_is_kept(i, found.count); i++)
        ARRAY_PUSH(delays, found.items[order[i]]);
    free(order);
    ARRAY_FREE(found);
    return delays;
}

Delays delays_find(const Owners *owners, bool recorded[PART_COUNT])
{
    static const Topic topics[] = {
        [PART_GC] = TOPIC_GC,      [PART_LOCK] = TOPIC_LOCKS,       [PART_JIT] = TOPIC_JIT,
        [PART_WAIT] = TOPIC_WAITS, [PART_CHILD] = TOPIC_HTTP_CALLS, [PART_AWAIT] = TOPIC_AWAITS};
    const Trace *trace = owners->requests->trace;
    for (size_t part = 0; part < PART_COUNT; part++)
        recorded[part] = part < COUNT_OF(topics)
                             ? topic_recorded(trace, topics[part]) == RECORDED_YES
                             : part == PART_OTHER;
    Delays delays = {0};
    for (size_t i = 0; i < trace->measures.count; i++) {
        const Measure *measure = trace->measures.items[i];
        MeasureKind kind = measure->kind;
        if (kind == MEASURE_CPU && measure->samples.count)
            recorded[PART_CPU] = add_cpu_samples(owners, measure, &delays);
        else if (kind == MEASURE_LOCK || kind == MEASURE_JIT)
            add_blockings(owners, measure, kind == MEASURE_LOCK ? PART_LOCK : PART_JIT, &delays);
        else if (kind == MEASURE_WAIT || kind == MEASURE_BLOCKED)
            add_blockings(owners, measure, PART_WAIT, &delays);
    }
    recorded[PART_WAIT] |= trace_events_measure(trace, MEASURE_BLOCKED)->samples.count > 0;
    recorded[PART_CHILD] &= add_child_calls(owners, &delays);
    recorded[PART_AWAIT] &= add_awaits(owners, &delays);
    return sorted(delays);
}
