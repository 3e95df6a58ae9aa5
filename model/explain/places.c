#include "model/explain/places.h"

#include "model/cost/lock_owners.h"

static const Run *heavy_run(const CostTable *table, const MethodChange *change)
{
    const Run *run = table->work.runs.items;
    while (run->side != heavy_side(change->sign))
        run++;
    return run;
}

/* NULL when no measure has the row's kind of time. */
static const Measure *measure_of(const Trace *trace, const MethodChange *change, HotBy *by)
{
    Error unused;
    switch (change->spent) {
    case SPENT_CPU:
        return trace->ranked;
    case SPENT_GC:
        return change->ground == GROUND_ALLOCATES ? trace_events_measure(trace, MEASURE_ALLOC)
                                                  : trace->ranked;
    case SPENT_THROWING:
        return trace_events_measure(trace, MEASURE_THROW);
    case SPENT_JIT:
        return trace_events_measure(trace, MEASURE_JIT);
    case SPENT_LOCK:
        return trace_events_measure(trace, MEASURE_LOCK);
    case SPENT_BLOCKED:
        if (change->label)
            return trace_events_measure(trace, MEASURE_WAIT);
        *by = trace->own_sampler ? HOT_BY_TOTAL : HOT_BY_WAITS;
        return trace->own_sampler ? trace_find_measure(trace, "blocked", &unused) : trace->ranked;
    default:
        return NULL;
    }
}

const Measure *places_measure(const CostTable *table, const MethodChange *change, bool *of_waits)
{
    HotBy by = HOT_BY_TOTAL;
    const Measure *measure = measure_of(heavy_run(table, change)->input->trace, change, &by);
    *of_waits = by == HOT_BY_WAITS;
    return measure;
}

HotLine places_hot_line(const CostTable *table, const MethodChange *change)
{
    const Run *run = heavy_run(table, change);
    const Trace *trace = run->input->trace;
    HotBy by = HOT_BY_TOTAL;
    const Measure *measure = measure_of(trace, change, &by);
    if (!measure || change->is_unsampled || !table_method(table, change->method)->is_own)
        return (HotLine){0};
    for (MethodId id = 0; id < trace->methods.count; id++)
        if (run->candidates[id] == change->method)
            return line_cost_hottest(trace, measure, &run->scope, id, by);
    return (HotLine){0};
}

CandidateId places_lock_holder(const CostTable *table, const MethodChange *change)
{
    const Run *run = heavy_run(table, change);
    if (!change->label)
        return NO_ID;
    LockOwners owners = lock_owners_find(run->input->trace, &run->scope);
    OwnerPlaces places = lock_owners_places(&owners, change->label, NULL);
    CandidateId holder = places.count && places.items[0].share > 0.5
                             ? run->candidates[places.items[0].method]
                             : NO_ID;
    ARRAY_FREE(places);
    lock_owners_free(&owners);
    return holder != NO_ID && table_method(table, holder)->is_own ? holder : NO_ID;
}
