#include "model/explain/pause_causes.h"

static const Collection *collection_of(const GcLog *log, size_t pause)
{
    uint32_t id = log->pauses.items[pause].collection;
    return id == NO_ID ? NULL : &log->collections.items[id];
}

static bool is_due_to_its_trigger(const Collection *collection)
{
    enum { LARGE_ALLOCATION = 4 };
    return collection && (gc_is_induced(collection) ||
                          (collection->stack && collection->reason == LARGE_ALLOCATION));
}

/* NO_ID when no pause follows that is divided by bytes. */
static uint32_t pause_after(const Trace *trace, const SampleCursor *sample)
{
    const GcLog *log = &trace->gc;
    uint32_t process = trace->threads.items[sample->thread].process;
    size_t at = gc_first_pause_after(log, process, sample->time);
    return at < log->pauses.count && log->pauses.items[at].process == process &&
                   !is_due_to_its_trigger(collection_of(log, at))
               ? (uint32_t)at
               : NO_ID;
}

PauseCauses pause_causes_find(const Trace *trace)
{
    const GcLog *log = &trace->gc;
    const Samples *allocations = &trace_events_measure(trace, MEASURE_ALLOC)->samples;
    double *bytes = xcalloc(log->pauses.count + 1, sizeof *bytes);
    PauseCauses causes = {0};
    FOR_EACH_SAMPLE (sample, allocations) {
        uint32_t pause = pause_after(trace, &sample);
        if (pause == NO_ID || !(sample.weight > 0))
            continue;
        bytes[pause] += sample.weight;
        ARRAY_PUSH(causes, (PauseCause){pause, sample.stack, .share = sample.weight});
    }
    for (size_t i = 0; i < causes.count; i++)
        causes.items[i].share /= bytes[causes.items[i].pause];
    for (uint32_t i = 0; i < log->pauses.count; i++) {
        const Collection *collection = collection_of(log, i);
        bool is_induced = collection && gc_is_induced(collection);
        if (bytes[i] == 0)
            ARRAY_PUSH(causes, (PauseCause){i, collection ? collection->stack : EMPTY_STACK, 1,
                                            is_induced ? names_intern(trace->names,
                                                                      slice_of(INDUCED_COLLECTION))
                                                       : 0});
    }
    free(bytes);
    return causes;
}
