/* A trace has millions of them, so they stay where they are, and each source gets an index. */
#include "model/requests/sightings.h"

#include "model/core/sort.h"

typedef enum { FROM_MARKS, FROM_AWAITS, FROM_SAMPLES, FROM_REQUEST_ENDS } SightingOrigin;

typedef struct {
    IdList ids;  /* by time */
    size_t next; /* where the last search ended */
} ThreadSightings;

typedef struct {
    const Requests *requests;
    SightingOrigin origin;
    const Samples *samples;
    ThreadSightings *threads;
} SightingSource;

struct RequestSightings {
    const Requests *requests;
    ARRAY(SightingSource) sources; /* of two sightings at one time, the earlier source's is first */
};

/* `thread` becomes NO_ID for what is no sighting. */
static inline RequestSighting sighting_at(const SightingSource *source, uint32_t id,
                                          uint32_t *thread)
{
    const Trace *trace = source->requests->trace;
    if (source->origin == FROM_SAMPLES) {
        const Samples *samples = source->samples;
        *thread = samples->thread[id];
        return (RequestSighting){samples->time[id], samples->stack[id], samples->activity[id],
                                 NO_ID};
    }
    if (source->origin == FROM_AWAITS) {
        const AwaitEvent *event = &trace->requests.awaits.items[id];
        *thread = event->activity || !event->resumes ? event->thread : NO_ID;
        return (RequestSighting){event->time, event->stack, event->activity, NO_ID};
    }
    if (source->origin == FROM_MARKS) {
        const Mark *mark = &trace->marks.items[id];
        *thread = mark->thread;
        return (RequestSighting){mark->time, mark->stack, mark->activity, NO_ID};
    }
    const Request *request = &source->requests->list.items[id / 2];
    uint32_t end = id % 2 ? request->stop_mark : request->start_mark;
    Mark mark = end == NO_ID ? (Mark){.thread = NO_ID} : trace->marks.items[end];
    *thread = mark.thread;
    return (RequestSighting){mark.time, mark.stack, 0, id / 2};
}

static inline int64_t time_at(const void *source, uint32_t id)
{
    return sighting_at(source, id, &(uint32_t){0}).time;
}

static void add_source(RequestSightings *sightings, SightingOrigin origin, const Samples *samples,
                       size_t count)
{
    size_t thread_count = sightings->requests->trace->threads.count;
    SightingSource source = {sightings->requests, origin, samples,
                             xcalloc(thread_count, sizeof(ThreadSightings))};
    bool *is_unsorted = xcalloc(thread_count, sizeof *is_unsorted);
    for (uint32_t id = 0; id < count && work_is_kept(id, count); id++) {
        uint32_t thread = NO_ID;
        int64_t time = sighting_at(&source, id, &thread).time;
        columns_pass(id);
        if (thread == NO_ID)
            continue;
        IdList *ids = &source.threads[thread].ids;
        is_unsorted[thread] |= ids->count && time < time_at(&source, ARRAY_LAST(*ids));
        ARRAY_PUSH(*ids, id);
    }
    for (size_t i = 0; i < thread_count; i++)
        if (is_unsorted[i])
            sort_ids_by_key(source.threads[i].ids.items, source.threads[i].ids.count, time_at,
                            &source);
    free(is_unsorted);
    ARRAY_PUSH(sightings->sources, source);
}

static void add_sources(RequestSightings *sightings)
{
    const Trace *trace = sightings->requests->trace;
    if (!sightings->requests->has_ids) {
        add_source(sightings, FROM_REQUEST_ENDS, NULL, 2 * sightings->requests->list.count);
        return;
    }
    add_source(sightings, FROM_MARKS, NULL, trace->marks.count);
    add_source(sightings, FROM_AWAITS, NULL, trace->requests.awaits.count);
    for (size_t i = 0; i < trace->measures.count; i++) {
        const Samples *samples = &trace->measures.items[i]->samples;
        if (samples->activity)
            add_source(sightings, FROM_SAMPLES, samples, samples->count);
    }
}

RequestSightings *sightings_new(const Requests *requests)
{
    RequestSightings *sightings = xcalloc(1, sizeof *sightings);
    sightings->requests = requests;
    return sightings;
}

void sightings_free(RequestSightings *sightings)
{
    for (size_t i = 0; sightings && i < sightings->sources.count; i++) {
        for (size_t thread = 0; thread < sightings->requests->trace->threads.count; thread++)
            ARRAY_FREE(sightings->sources.items[i].threads[thread].ids);
        free(sightings->sources.items[i].threads);
    }
    if (sightings)
        ARRAY_FREE(sightings->sources);
    free(sightings);
}

/* It searches from the last answer on, in steps that double. */
static size_t first_after(const SightingSource *source, const ThreadSightings *own, int64_t time)
{
    const uint32_t *ids = own->ids.items;
    size_t low = own->next && time_at(source, ids[own->next - 1]) <= time ? own->next : 0;
    size_t high = low;
    for (size_t step = 1; high < own->ids.count && time_at(source, ids[high]) <= time; step *= 2) {
        low = high + 1;
        high = MIN(high + step, own->ids.count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (time_at(source, ids[middle]) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sightings_around(RequestSightings *sightings, uint32_t thread, int64_t time,
                      RequestSighting *before, RequestSighting *after)
{
    if (sightings && !sightings->sources.count)
        add_sources(sightings);
    *before = (RequestSighting){INT64_MIN, EMPTY_STACK, 0, NO_ID};
    *after = (RequestSighting){INT64_MAX, EMPTY_STACK, 0, NO_ID};
    for (size_t i = 0; sightings && i < sightings->sources.count; i++) {
        const SightingSource *source = &sightings->sources.items[i];
        ThreadSightings *own = &source->threads[thread];
        size_t next = own->next = first_after(source, own, time);
        if (next && time_at(source, own->ids.items[next - 1]) >= before->time)
            *before = sighting_at(source, own->ids.items[next - 1], &(uint32_t){0});
        if (next < own->ids.count && time_at(source, own->ids.items[next]) < after->time)
            *after = sighting_at(source, own->ids.items[next], &(uint32_t){0});
    }
}
