#include "model/requests/owners.h"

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
    map_reserve(&by_path, requests->has_ids ? requests->list.count : 0);
    for (uint32_t i = 0; i < requests->list.count && work_is_kept(i, requests->list.count); i++) {
        NameId id = trace->marks.items[requests->list.items[i].start_mark].activity;
        ActivityPath path = activity_path_read(names_slice(trace->activities, id));
        owner[id] = id ? i : NO_ID;
        if (path.length && !path.overflows)
            map_put(&by_path, key_of(&path, path.length), i);
    }
    for (NameId id = 1; id < count && by_path.count && work_is_kept(id, count); id++) {
        if (owner[id] != NO_ID)
            continue;
        ActivityPath path = activity_path_read(names_slice(trace->activities, id));
        for (size_t length = path.length - (path.overflows && path.length);
             length && owner[id] == NO_ID; length--)
            owner[id] = map_get(&by_path, key_of(&path, length));
    }
    map_free(&by_path);
}

Owners owners_new(const Requests *requests)
{
    Owners owners = {requests, .stacks = stack_facts_new(requests->trace),
                     .sightings = sightings_new(requests)};
    follow_activities(&owners);
    return owners;
}

void owners_free(Owners *owners)
{
    free(owners->stacks);
    free(owners->by_activity);
    sightings_free(owners->sightings);
}

static uint32_t request_seen(const Owners *owners, RequestSighting sighting)
{
    return sighting.activity
               ? while_it_lasts(owners, owners->by_activity[sighting.activity], sighting.time)
               : sighting.request;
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
    RequestSighting before;
    RequestSighting after;
    sightings_around(owners->sightings, thread, time, &before, &after);
    before.request = request_seen(owners, before);
    after.request = request_seen(owners, after);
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
