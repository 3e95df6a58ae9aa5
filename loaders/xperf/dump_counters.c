#include "loaders/xperf/dump_counters.h"

#include "loaders/io/scan.h"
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

static void charge(DumpCounters *counters, Export *export, const ContextSwitch *event,
                   const CounterReading *before, const CounterReading *after)
{
    Trace *trace = export->trace;
    while (trace->hardware.slot_count < counters->names.count)
        trace_add_counter_slot(trace, counters->names.items[trace->hardware.slot_count]);
    uint32_t process = export_labelled_process(export, event->old_process);
    TimeSlice slice = {before->time, after->time, trace_thread(trace, process, event->old_tid)};
    counters->resets += before->tid != event->old_tid || after->time < before->time ||
                        !hardware_add_slice(&trace->hardware, slice, before->values, after->values);
}

void dump_counters_switch(DumpCounters *counters, Export *export, const ContextSwitch *event)
{
    CounterReading reading;
    if (!take_reading(counters, event, &reading))
        return;
    counters->used++;
    reading.tid = event->new_tid;
    uint32_t *index = map_slot(&counters->latest_by_cpu, event->cpu);
    if (*index == NO_ID) {
        *index = (uint32_t)counters->latest.count;
        ARRAY_PUSH(counters->latest, reading);
        return;
    }
    CounterReading *latest = &counters->latest.items[*index];
    if (!export_label_is_idle(event->old_process))
        charge(counters, export, event, latest, &reading);
    *latest = reading;
}

NameId dump_counter_of_source(Names *names, Slice source)
{
    uint64_t number = 0;
    if (scan_whole(source, &number) || (slice_starts(source, "0x") && scan_hex(source, &number)))
        return hardware_source_name(names, number);
    return names_intern(names, source.len ? source : slice_of("PmcInterrupt"));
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
                    "a counter ran backwards, or a switch was missing, %s; those time slices are "
                    "left out of the totals",
                    show_counted((double)counters->resets, "time").text);
    ARRAY_FREE(counters->names);
    ARRAY_FREE(counters->waiting);
    ARRAY_FREE(counters->latest);
    map_free(&counters->latest_by_cpu);
    map_free(&counters->interval_by_source);
}
