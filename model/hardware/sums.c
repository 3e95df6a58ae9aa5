#include "model/hardware/sums.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "model/hardware/metrics.h"

/* Where the events of a thread within a range go. */
typedef struct {
    const bool *threads;
    const TimeRanges *ranges;
    bool by_thread; /* otherwise by range */
} Binning;

bool hardware_has_counters(const Trace *trace)
{
    return trace->hardware.counters.count > 0;
}

static CounterSum *new_table(const Hardware *hardware, size_t rows, bool only_samples)
{
    size_t width = hardware->counters.count;
    CounterSum *table = xcalloc(rows * width, sizeof *table);
    for (size_t i = 0; i < rows * width; i++) {
        const HardwareCounter *counter = &hardware->counters.items[i % width];
        if (counter->slice_slot != NO_ID && !only_samples)
            table[i].samples = NAN;
        else if (counter->lacks_period || !counter->samples.count)
            table[i].events = NAN;
    }
    return table;
}

static void add_slice(const Hardware *hardware, size_t index, const Binning *binning,
                      CounterSum *table)
{
    const TimeSlice *slice = &hardware->slices.items[index];
    const uint64_t *gains = &hardware->gains.items[index * hardware->slot_count];
    const TimeRanges *ranges = binning->ranges;
    for (size_t at = time_ranges_first_reaching(ranges, slice->from);
         at < ranges->count && ranges->items[at].from <= slice->to; at++) {
        /* A range includes its last nanosecond, so that ranges which touch lose nothing. */
        TimeRange range = ranges->items[at];
        bool touches_next = at + 1 < ranges->count && ranges->items[at + 1].from - 1 == range.to;
        int64_t inside = MIN(slice->to, range.to + touches_next) - MAX(slice->from, range.from);
        double part =
            slice->to > slice->from ? (double)inside / (double)(slice->to - slice->from) : 1;
        CounterSum *row =
            table + (binning->by_thread ? slice->thread : at) * hardware->counters.count;
        for (size_t i = 0; i < hardware->counters.count; i++) {
            uint32_t slot = hardware->counters.items[i].slice_slot;
            double events = slot == NO_ID ? 0 : part * (double)gains[slot];
            row[i].events += events;
            row[i].prorated += part < 1 ? events : 0;
        }
    }
}

static CounterSum *sum_into_bins(const Trace *trace, const Binning *binning)
{
    const Hardware *hardware = &trace->hardware;
    const TimeRanges *ranges = binning->ranges;
    size_t width = hardware->counters.count;
    CounterSum *table =
        new_table(hardware, binning->by_thread ? trace->threads.count : ranges->count, false);
    for (size_t i = 0; i < hardware->slices.count; i++)
        if (binning->threads[hardware->slices.items[i].thread])
            add_slice(hardware, i, binning, table);
    for (size_t column = 0; column < width; column++) {
        const HardwareCounter *counter = &hardware->counters.items[column];
        const Samples *samples = &counter->samples;
        for (size_t i = 0; counter->slice_slot == NO_ID && i < samples->count; columns_pass(++i)) {
            size_t at = time_ranges_first_reaching(ranges, samples->time[i]);
            if (!binning->threads[samples->thread[i]] || at == ranges->count ||
                samples->time[i] < ranges->items[at].from)
                continue;
            CounterSum *sum =
                &table[(binning->by_thread ? samples->thread[i] : at) * width + column];
            sum->events += samples_weight(samples, i);
            sum->samples++;
        }
    }
    return table;
}

CounterSum *hardware_sum_by_range(const Trace *trace, const bool *threads, const TimeRanges *ranges)
{
    return sum_into_bins(trace, &(Binning){threads, ranges, false});
}

CounterSum *hardware_sum_by_thread(const Trace *trace, const Scope *scope)
{
    return sum_into_bins(trace, &(Binning){scope->threads, &scope->ranges, true});
}

void hardware_sums_add(CounterSum *into, const CounterSum *from, size_t counters)
{
    for (size_t i = 0; i < counters; i++) {
        into[i].events += from[i].events;
        into[i].samples += from[i].samples;
        into[i].prorated += from[i].prorated;
    }
}

CounterSum *hardware_sum(const Trace *trace, const Scope *scope)
{
    size_t width = trace->hardware.counters.count;
    CounterSum *table = hardware_sum_by_range(trace, scope->threads, &scope->ranges);
    for (size_t i = 1; i < scope->ranges.count; i++)
        hardware_sums_add(table, table + i * width, width);
    return table;
}

static void sum_by_stack(const Samples *samples, const Scope *scope, CounterSum *by_stack)
{
    for (size_t i = 0; i < samples->count; columns_pass(++i)) {
        if (scope->threads[samples->thread[i]] && scope_has_time(scope, samples->time[i])) {
            by_stack[samples->stack[i]].events += samples_weight(samples, i);
            by_stack[samples->stack[i]].samples++;
        }
    }
}

/* The center of each version that is on a stack. */
static CenterId *find_centers(const Trace *trace, Centers *centers)
{
    Platform platform = platform_of(trace, NULL);
    CenterId *by_version = xmalloc(trace->versions.count, sizeof *by_version);
    for (size_t i = 0; i < trace->versions.count; i++)
        by_version[i] = NO_ID;
    for (size_t i = 1; i < trace->stacks.nodes.count; i++) {
        VersionId version = trace->stacks.nodes.items[i].version;
        if (by_version[version] == NO_ID)
            by_version[version] = center_of_version(centers, trace, version, &platform);
    }
    return by_version;
}

CounterSum *hardware_sum_by_center(const Trace *trace, const Scope *scope, Centers *centers,
                                   bool inclusive)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    size_t width = trace->hardware.counters.count;
    CenterId *by_version = find_centers(trace, centers);
    size_t total = centers->list.count;
    CounterSum *table = new_table(&trace->hardware, total + 1, true);
    for (size_t column = 0; column < width; column++) {
        CounterSum *by_stack = xcalloc(trace->stacks.nodes.count, sizeof *by_stack);
        StackId *charged_for = xcalloc(total, sizeof *charged_for);
        sum_by_stack(&trace->hardware.counters.items[column].samples, scope, by_stack);
        for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
            if (by_stack[stack].samples == 0)
                continue;
            hardware_sums_add(&table[total * width + column], &by_stack[stack], 1);
            for (StackId at = stack; at != EMPTY_STACK;
                 at = inclusive ? nodes[at].caller : EMPTY_STACK) {
                CenterId center = by_version[nodes[at].version];
                if (charged_for[center] != stack)
                    hardware_sums_add(&table[center * width + column], &by_stack[stack], 1);
                charged_for[center] = stack;
            }
        }
        free(by_stack);
        free(charged_for);
    }
    free(by_version);
    return table;
}

/* perf's modifiers, as in branch-misses:u, may be left out where that leaves no doubt. */
static uint32_t counter_named(const Trace *trace, const char *name)
{
    uint32_t found = NO_ID;
    size_t modified = 0;
    size_t len = strlen(name);
    for (uint32_t i = 0; i < trace->hardware.counters.count; i++) {
        const char *own = trace_text(trace, trace->hardware.counters.items[i].name);
        if (strncasecmp(own, name, len) != 0 || !strchr(":/", own[len]))
            continue;
        if (!own[len])
            return i;
        found = i;
        modified++;
    }
    return modified == 1 ? found : NO_ID;
}

CounterSum hardware_total(const Trace *trace, const Scope *scope, const char *name)
{
    CounterSum *sums = hardware_sum(trace, scope);
    CounterPlan plan = counter_plan_of(trace);
    CounterRole role = counter_role_of_key(name);
    CounterSum total =
        role == ROLE_NONE ? (CounterSum){.events = NAN} : counter_plan_total(&plan, role, sums);
    uint32_t counter = role == ROLE_NONE ? counter_named(trace, name) : NO_ID;
    if (counter != NO_ID)
        total = sums[counter];
    counter_plan_free(&plan);
    free(sums);
    return total;
}
