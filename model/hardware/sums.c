#include "model/hardware/sums.h"

#include <math.h>

#include "model/cost/profile.h"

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
        else if (counter->measure->unit != UNIT_EVENT || !counter->measure->samples.count)
            table[i].events = NAN;
    }
    return table;
}

static void add_slice(const Hardware *hardware, size_t index, const TimeRanges *ranges,
                      bool by_thread, CounterSum *table)
{
    const TimeSlice *slice = &hardware->slices.items[index];
    const uint64_t *gains = &hardware->gains.items[index * hardware->slot_count];
    for (size_t at = time_ranges_first_reaching(ranges, slice->from);
         at < ranges->count && ranges->items[at].from <= slice->to; at++) {
        /* A range includes its last nanosecond, so that ranges which touch lose nothing. */
        TimeRange range = ranges->items[at];
        bool touches_next = at + 1 < ranges->count && ranges->items[at + 1].from - 1 == range.to;
        int64_t inside = MIN(slice->to, range.to + touches_next) - MAX(slice->from, range.from);
        double part =
            slice->to > slice->from ? (double)inside / (double)(slice->to - slice->from) : 1;
        CounterSum *row = table + (by_thread ? slice->thread : at) * hardware->counters.count;
        for (size_t i = 0; i < hardware->counters.count; i++) {
            uint32_t slot = hardware->counters.items[i].slice_slot;
            double events = slot == NO_ID ? 0 : part * (double)gains[slot];
            row[i].events += events;
            row[i].prorated += part < 1 ? events : 0;
        }
    }
}

static CostProfile profile_of(const Trace *trace, size_t counter, const Scope *scope,
                              bool unweighted)
{
    return cost_profile(trace, trace->hardware.counters.items[counter].measure, scope,
                        (ProfileRules){.unweighted = unweighted});
}

static double *field_of(CounterSum *sum, bool unweighted)
{
    return unweighted ? &sum->samples : &sum->events;
}

static CounterSum *sum_into_rows(const Trace *trace, const Scope *scope, bool by_thread)
{
    const Hardware *hardware = &trace->hardware;
    size_t width = hardware->counters.count;
    size_t rows = by_thread ? trace->threads.count : scope->ranges.count;
    CounterSum *table = new_table(hardware, rows, false);
    for (size_t i = 0; i < hardware->slices.count; i++)
        if (scope->threads[hardware->slices.items[i].thread])
            add_slice(hardware, i, &scope->ranges, by_thread, table);
    for (size_t pass = 0; rows && pass < 2 * width; pass++) {
        size_t column = pass / 2;
        if (hardware->counters.items[column].slice_slot != NO_ID)
            continue;
        CostProfile profile = profile_of(trace, column, scope, pass % 2);
        for (size_t row = 0; row < rows; row++)
            *field_of(&table[row * width + column], pass % 2) +=
                (by_thread ? profile.by_thread : profile.by_range)[row].work;
        cost_profile_free(&profile);
    }
    return table;
}

CounterSum *hardware_sum_by_range(const Trace *trace, const Scope *scope, const TimeRanges *ranges)
{
    return sum_into_rows(trace, &(Scope){.threads = scope->threads, .ranges = *ranges}, false);
}

CounterSum *hardware_sum_by_thread(const Trace *trace, const Scope *scope)
{
    return sum_into_rows(trace, scope, true);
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
    CounterSum *table = sum_into_rows(trace, scope, false);
    for (size_t i = 1; i < scope->ranges.count; i++)
        hardware_sums_add(table, table + i * width, width);
    return table;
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
    size_t width = trace->hardware.counters.count;
    CenterId *by_version = find_centers(trace, centers);
    size_t total = centers->list.count;
    CounterSum *table = new_table(&trace->hardware, total + 1, true);
    for (size_t pass = 0; pass < 2 * width; pass++) {
        CostProfile profile = profile_of(trace, pass / 2, scope, pass % 2);
        FrameCost *costs = cost_profile_by_frame(&profile, by_version, total);
        for (size_t row = 0; row <= total; row++)
            *field_of(&table[row * width + pass / 2], pass % 2) += row == total ? profile.total_work
                                                                   : inclusive  ? costs[row].total
                                                                                : costs[row].self;
        free(costs);
        cost_profile_free(&profile);
    }
    free(by_version);
    return table;
}
