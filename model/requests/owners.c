#include "model/requests/owners.h"

#include "model/core/sort.h"
#include "model/trace/activity_path.h"

static uint32_t while_it_lasts(const Owners *owners, uint32_t index, int64_t time)
{
    const Request *request = index == NO_ID ? NULL : &owners->requests->list.items[index];
    return request && time >= request->start && time <= request->end ? index : NO_ID;
}

static uint64_t key_of(const ActivityPath *path, size_t length)
{
    return map_hash_bytes(path->numbers, length * sizeof *path->numbers, path->pid);
}

static void follow_activities(Owners *owners)
{
    const Requests *requests = owners->requests;
    const Trace *trace = requests->trace;
    size_t count = names_count(trace->activities);
    uint32_t *owner = owners->by_activity = xmalloc(count, sizeof *owner);
    memset(owner, 0xFF, count * sizeof *owner);
    Map by_path = {0};
    for (uint32_t i = 0; i < requests->list.count; i++) {
        NameId id = trace->marks.items[requests->list.items[i].start_mark].activity;
        ActivityPath path = activity_path_read(names_slice(trace->activities, id));
        owner[id] = id ? i : NO_ID;
        if (path.length && !path.overflows)
            map_put(&by_path, key_of(&path, path.length), i);
    }
    for (NameId id = 1; id < count && by_path.count; id++) {
        if (owner[id] != NO_ID)
            continue;
        ActivityPath path = activity_path_read(names_slice(trace->activities, id));
        for (size_t length = path.length - (path.overflows && path.length);
             length && owner[id] == NO_ID; length--)
            owner[id] = map_get(&by_path, key_of(&path, length));
    }
    map_free(&by_path);
}

static void add_sighting(Owners *owners, uint32_t activity, RequestSighting sighting)
{
    sighting.request = while_it_lasts(owners, owners->by_activity[activity], sighting.time);
    ARRAY_PUSH(owners->sightings, sighting);
}

static void add_sightings_by_activity(Owners *owners)
{
    const Trace *trace = owners->requests->trace;
    for (size_t i = 0; i < trace->marks.count; i++) {
        const Mark *mark = &trace->marks.items[i];
        if (mark->thread != NO_ID)
            add_sighting(owners, mark->activity,
                         (RequestSighting){mark->time, mark->thread, .stack = mark->stack});
    }
    for (size_t i = 0; i < trace->requests.awaits.count; i++) {
        const AwaitEvent *event = &trace->requests.awaits.items[i];
        if (event->activity || !event->resumes)
            add_sighting(owners, event->activity,
                         (RequestSighting){event->time, event->thread, .stack = event->stack});
    }
    for (size_t i = 0; i < trace->measures.count; i++)
        if (trace->measures.items[i]->samples.activity)
            FOR_EACH_SAMPLE (sample, &trace->measures.items[i]->samples)
                add_sighting(owners, sample.activity,
                             (RequestSighting){sample.time, sample.thread, .stack = sample.stack});
}

static void add_starts_and_stops(Owners *owners)
{
    const Requests *requests = owners->requests;
    for (uint32_t i = 0; i < requests->list.count; i++) {
        const uint32_t ends[] = {requests->list.items[i].start_mark,
                                 requests->list.items[i].stop_mark};
        for (size_t n = 0; n < COUNT_OF(ends) && ends[n] != NO_ID; n++) {
            const Mark *mark = &requests->trace->marks.items[ends[n]];
            ARRAY_PUSH(owners->sightings,
                       (RequestSighting){mark->time, mark->thread, i, mark->stack});
        }
    }
}

static int by_thread_and_time(const void *left, const void *right)
{
    const RequestSighting *a = left;
    const RequestSighting *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time, b->time);
}

Owners owners_new(const Requests *requests)
{
    Owners owners = {requests, .stacks = stack_facts_new(requests->trace)};
    follow_activities(&owners);
    if (requests->has_ids)
        add_sightings_by_activity(&owners);
    else
        add_starts_and_stops(&owners);
    if (owners.sightings.count)
        qsort(owners.sightings.items, owners.sightings.count, sizeof(RequestSighting),
              by_thread_and_time);
    return owners;
}

void owners_free(Owners *owners)
{
    free(owners->stacks);
    free(owners->by_activity);
    ARRAY_FREE(owners->sightings);
}

static bool stack_has(const Trace *trace, StackId stack, MethodId method)
{
    for (; stack; stack = trace->stacks.nodes.items[stack].caller)
        if (trace->versions.items[trace->stacks.nodes.items[stack].version].method == method)
            return true;
    return false;
}

static uint32_t by_neighbours(const Owners *owners, uint32_t thread, int64_t time, StackId stack)
{
    const RequestSighting *all = owners->sightings.items;
    const RequestSighting wanted = {time, thread, NO_ID, EMPTY_STACK};
    size_t next = 0;
    for (size_t high = owners->sightings.count; next < high;) {
        size_t middle = next + (high - next) / 2;
        if (by_thread_and_time(&all[middle], &wanted) <= 0)
            next = middle + 1;
        else
            high = middle;
    }
    RequestSighting before = next && all[next - 1].thread == thread ? all[next - 1] : wanted;
    RequestSighting after =
        next < owners->sightings.count && all[next].thread == thread ? all[next] : wanted;
    const StackFacts *facts = &owners->stacks[stack];
    const Trace *trace = owners->requests->trace;
    bool agree = before.request == after.request;
    /* The server calls a handler right after the request's start event. */
    if (facts->in_server)
        return agree || (facts->in_handler && requests_are_served(owners->requests))
                   ? before.request
                   : NO_ID;
    if (facts->resumed != NO_ID && owners->stacks[after.stack].resumed != NO_ID)
        return stack_has(trace, after.stack, facts->resumed) ? after.request : NO_ID;
    bool is_between_work = facts->on_pool && facts->resumed == NO_ID && !facts->in_handler;
    return agree && !is_between_work ? before.request : NO_ID;
}

uint32_t owners_of_event(const Owners *owners, uint32_t activity, uint32_t thread, int64_t time,
                         StackId stack)
{
    return while_it_lasts(owners,
                          owners->requests->has_ids ? owners->by_activity[activity]
                                                    : by_neighbours(owners, thread, time, stack),
                          time);
}

uint32_t owners_of_sample(const Owners *owners, const Measure *measure, const SampleCursor *sample)
{
    if (measure->samples.activity)
        return owners_of_event(owners, sample->activity, sample->thread, sample->time,
                               sample->stack);
    return while_it_lasts(
        owners, by_neighbours(owners, sample->thread, sample->time, sample->stack), sample->time);
}
