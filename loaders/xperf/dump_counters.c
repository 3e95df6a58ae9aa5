#include "loaders/xperf/dump_counters.h"

#include "model/core/number.h"

void dump_counters_read(DumpCounters *counters, const CounterReading *reading)
{
    if (counters->waiting.count == MOST_WAITING_READINGS ||
        (counters->waiting.count && ARRAY_LAST(counters->waiting).time != reading->time))
        counters->waiting.count = 0;
    ARRAY_PUSH(counters->waiting, *reading);
    counters->readings++;
}

/* Two processors can switch in one microsecond; then the thread tells their readings apart. */
static bool take_reading(DumpCounters *counters, const ContextSwitch *event, CounterReading *out)
{
    size_t best = 0;
    int best_fit = -1;
    for (size_t i = 0; i < counters->waiting.count; i++) {
        const CounterReading *reading = &counters->waiting.items[i];
        int fit = reading->tid == event->new_tid ? 2 : reading->tid == event->old_tid;
        if (reading->time == event->time && fit >= best_fit) {
            best = i;
            best_fit = fit;
        }
    }
    if (best_fit < 0)
        return false;
    *out = counters->waiting.items[best];
    counters->waiting.items[best] = counters->waiting.items[--counters->waiting.count];
    return true;
}

static void charge(DumpCounters *counters, Export *export, Slice label,
                   const CounterReading *before, const CounterReading *after)
{
    Trace *trace = export->trace;
    for (size_t i = 0; i < counters->names.count; i++) {
        if (after->values[i] < before->values[i]) {
            counters->resets++;
            return;
        }
    }
    uint32_t process = export_labelled_process(export, label);
    uint32_t *first = map_slot(&counters->first_total_by_process, process);
    if (*first == NO_ID) {
        *first = (uint32_t)trace->counter_totals.count;
        for (size_t i = 0; i < counters->names.count; i++)
            ARRAY_PUSH(trace->counter_totals,
                       (CounterTotal){.name = counters->names.items[i], .process = process});
    }
    for (size_t i = 0; i < counters->names.count; i++)
        trace->counter_totals.items[*first + i].count += after->values[i] - before->values[i];
}

void dump_counters_switch(DumpCounters *counters, Export *export, const ContextSwitch *event)
{
    CounterReading reading;
    if (!take_reading(counters, event, &reading))
        return;
    counters->used++;
    uint32_t *index = map_slot(&counters->latest_by_cpu, event->cpu);
    if (*index == NO_ID) {
        *index = (uint32_t)counters->latest.count;
        ARRAY_PUSH(counters->latest, reading);
        return;
    }
    CounterReading *latest = &counters->latest.items[*index];
    if (!process_label_is_idle(event->old_process))
        charge(counters, export, event->old_process, latest, &reading);
    *latest = reading;
}

void dump_counters_finish(DumpCounters *counters, Export *export)
{
    if (counters->readings > counters->used)
        EXPORT_NOTE(export, "xperf.counters-unplaced",
                    "%s left out: only a CSwitch of the same time names the processor; record the "
                    "counters on CSWITCH",
                    show_counted((double)(counters->readings - counters->used), "Pmc row").text);
    if (counters->resets)
        EXPORT_NOTE(export, "xperf.counters-reset",
                    "a counter ran backwards %s; those time slices are left out of the totals",
                    show_counted((double)counters->resets, "time").text);
    ARRAY_FREE(counters->names);
    ARRAY_FREE(counters->waiting);
    ARRAY_FREE(counters->latest);
    map_free(&counters->latest_by_cpu);
    map_free(&counters->first_total_by_process);
}
