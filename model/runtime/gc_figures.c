#include "model/runtime/gc_figures.h"

#include <math.h>

#include "model/core/sort.h"
#include "model/core/stats.h"

static double time_in_scope(const Scope *scope, int64_t from, int64_t to)
{
    double sum = 0;
    for (size_t i = time_ranges_first_reaching(&scope->ranges, from);
         i < scope->ranges.count && scope->ranges.items[i].from <= to; i++)
        sum += (double)MIN(to, scope->ranges.items[i].to) -
               (double)MAX(from, scope->ranges.items[i].from);
    return fmax(sum, 0);
}

static int64_t watched_until(const Trace *trace, uint32_t process)
{
    int64_t until = trace->processes.items[process].watched_to;
    return until ? until : trace->duration;
}

static double watched_time(const Trace *trace, const Scope *scope, uint32_t process)
{
    return time_in_scope(scope, trace->processes.items[process].watched_from,
                         watched_until(trace, process));
}

static int by_falling_length(const void *context, uint32_t a, uint32_t b)
{
    const GcPause *pauses = context;
    return COMPARE(gc_pause_length(&pauses[b]), gc_pause_length(&pauses[a]));
}

static void add_up_pauses(const Trace *trace, const Scope *scope, GcFigures *figures)
{
    const GcLog *log = &trace->gc;
    double *by_process = xcalloc(trace->processes.count, sizeof *by_process);
    ARRAY(double) lengths = {0};
    for (uint32_t i = 0; i < log->pauses.count; i++) {
        const GcPause *pause = &log->pauses.items[i];
        double part = time_in_scope(scope, pause->from, pause->to);
        if (!scope->processes[pause->process] || (part <= 0 && !scope_has_time(scope, pause->from)))
            continue;
        ARRAY_PUSH(figures->pauses, i);
        ARRAY_PUSH(lengths, gc_pause_length(pause));
        by_process[pause->process] += part;
        figures->paused += part;
        figures->paused_outside += pause->collection == NO_ID ? part : 0;
    }
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        double watched = scope->processes[i] ? watched_time(trace, scope, i) : 0;
        double share = watched > 0 ? fmin(by_process[i] / watched, 1) : NAN;
        figures->processes += by_process[i] > 0;
        if (watched > 0 && !(share <= figures->share)) {
            figures->share = share;
            figures->watched = watched;
            figures->process = i;
        }
    }
    sort_ids(figures->pauses.items, figures->pauses.count, by_falling_length, log->pauses.items);
    if (lengths.count) {
        Sorted sorted = stats_sort(lengths.items, lengths.count);
        figures->longest = sorted.values[sorted.count - 1];
        figures->median = stats_quantile(sorted, 0.5);
        figures->p99 = stats_quantile(sorted, 0.99);
    }
    ARRAY_FREE(lengths);
    free(by_process);
}

static void count_collections(const Trace *trace, const Scope *scope, GcFigures *figures)
{
    const Collection *all = trace->gc.collections.items;
    int64_t latest = INT64_MIN;
    for (uint32_t i = 0; i < trace->gc.collections.count; i++) {
        const Collection *own = &all[i];
        const Collection *last = i && own[-1].process == own->process ? own - 1 : NULL;
        if (!scope->processes[own->process])
            continue;
        if (last && own->number > last->number + 1 &&
            time_in_scope(scope, last->start, own->start) > 0)
            figures->missing += own->number - last->number - 1;
        if (!scope_has_time(scope, own->start))
            continue;
        ARRAY_PUSH(figures->collections, i);
        figures->by_generation[own->generation]++;
        figures->background += own->kind == GC_BACKGROUND;
        figures->induced += gc_is_induced(own);
        figures->peak_heap =
            fmax(figures->peak_heap, fmax(gc_heap_size(own->before), gc_heap_size(own->after)));
        if (!isnan(own->after[0]) && own->end >= latest) {
            figures->last_heap = gc_heap_size(own->after);
            latest = own->end;
        }
        figures->most_heaps = MAX(figures->most_heaps, own->heaps);
        if (own->heaps && (!figures->least_heaps || own->heaps < figures->least_heaps))
            figures->least_heaps = own->heaps;
    }
}

/* Sizes tell only what was allocated between collections. Before the first and after the last, the
 * rate is taken to hold, up to the amount that would have caused another. */
static void estimate_allocations(const Trace *trace, GcFigures *figures)
{
    enum { ENOUGH_INTERVALS = 4 };
    double bytes = 0;
    double time = 0;
    size_t intervals = 0;
    for (size_t i = 1; i < figures->collections.count; i++) {
        const Collection *own = &trace->gc.collections.items[figures->collections.items[i]];
        if (isnan(own->allocated) ||
            figures->collections.items[i - 1] + 1 != figures->collections.items[i])
            continue;
        bytes += own->allocated;
        time += (double)own->start - (double)own[-1].start;
        intervals++;
    }
    if (time <= 0 || (intervals < ENOUGH_INTERVALS && 2 * time < figures->watched))
        return;
    double unseen = fmax(figures->watched - time, 0) * bytes / time;
    double unseen_intervals =
        (double)(figures->collections.count + figures->missing - intervals + 1);
    figures->allocated = bytes + fmin(unseen, unseen_intervals * bytes / (double)intervals);
}

/* Samples also cover the time before the first collection and after the last. */
static void add_up_samples(const Trace *trace, const Scope *scope, GcFigures *figures)
{
    const Measure *measure = trace_find_measure(trace, "alloc", &(Error){0});
    if (!measure)
        return;
    double sum = 0;
    FOR_EACH_SAMPLE (sample, &measure->samples)
        if (trace->threads.items[sample.thread].process == figures->process &&
            scope_has_sample(scope, &sample))
            sum += sample.weight;
    figures->allocations_are_sampled = sum > 0;
    figures->allocated = sum > 0 ? sum : figures->allocated;
}

GcFigures gc_figures(const Trace *trace, const Scope *scope)
{
    GcFigures figures = {topic_recorded(trace, TOPIC_GC),
                         .process = NO_ID,
                         .watched = NAN,
                         .share = NAN,
                         .median = NAN,
                         .p99 = NAN,
                         .allocated = NAN,
                         .allocation_rate = NAN,
                         .peak_heap = NAN,
                         .last_heap = NAN};
    if (figures.recorded != RECORDED_YES) {
        figures.paused = figures.longest = figures.paused_outside = NAN;
        return figures;
    }
    add_up_pauses(trace, scope, &figures);
    count_collections(trace, scope, &figures);
    if (figures.processes <= 1 && figures.watched > 0) {
        estimate_allocations(trace, &figures);
        add_up_samples(trace, scope, &figures);
        figures.allocation_rate = figures.allocated / figures.watched * 1e9;
    }
    return figures;
}

void gc_figures_free(GcFigures *figures)
{
    ARRAY_FREE(figures->collections);
    ARRAY_FREE(figures->pauses);
}

static size_t step_at(int64_t time, double step, size_t steps)
{
    return (size_t)fmin(fmax((double)time / step, 0), (double)steps - 1);
}

void gc_timeline(const Trace *trace, const Scope *scope, size_t steps, double *paused, double *heap)
{
    double step = fmax((double)trace->duration, 1) / (double)steps;
    for (size_t i = 0; i < trace->gc.pauses.count; i++) {
        const GcPause *pause = &trace->gc.pauses.items[i];
        for (size_t at = step_at(pause->from, step, steps);
             scope->processes[pause->process] && at <= step_at(pause->to, step, steps); at++)
            paused[at] += fmax(fmin((double)pause->to / step, (double)at + 1) -
                                   fmax((double)pause->from / step, (double)at),
                               0);
    }
    /* From one collection to the next the heap is taken to grow evenly, and after the last to stay.
     */
    for (size_t i = 0; i < trace->gc.collections.count; i++) {
        const Collection *own = &trace->gc.collections.items[i];
        if (!scope->processes[own->process])
            continue;
        const Collection *next =
            i + 1 < trace->gc.collections.count && own[1].process == own->process ? own + 1 : NULL;
        double from = gc_heap_size(own->after);
        double to = next && !isnan(next->before[0]) ? gc_heap_size(next->before) : from;
        size_t first = step_at(own->start, step, steps);
        size_t last = step_at(next ? next->start : watched_until(trace, own->process), step, steps);
        heap[first] = fmax(heap[first], gc_heap_size(own->before));
        /* What a background collection leaves is known only at its end. */
        if (own->kind == GC_BACKGROUND && own->end != TIME_NEVER && next) {
            size_t ended = step_at(own->end, step, steps);
            heap[ended] = fmax(heap[ended], from);
            from = fmin(from, gc_heap_size(own->before));
        }
        for (size_t at = first; at <= last; at++)
            heap[at] = fmax(heap[at], from + (to - from) * (double)(at - first) /
                                                 (double)MAX(last - first, 1U));
    }
}
