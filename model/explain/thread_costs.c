#include "model/explain/thread_costs.h"

#include <math.h>

#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/explain/pause_causes.h"
#include "model/requests/blocking.h"
#include "model/requests/inferred_awaits.h"

static int64_t paused_between(const Collector *collector, uint32_t thread, int64_t from, int64_t to)
{
    const Trace *trace = collector->trace;
    return collector_is_recorded(collector, TOPIC_GC) && from < to
               ? gc_paused_between(&trace->gc, trace->threads.items[thread].process, from, to)
               : 0;
}

static void add_events(Collector *collector, MeasureKind kind, Spent spent)
{
    const Measure *measure = trace_events_measure(collector->trace, kind);
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        BlockedSpan span;
        if (!collector->run->scope.threads[sample.thread] ||
            (kind == MEASURE_JIT && sample.detail) || collector->kinds[sample.stack].is_left_out ||
            !blocking_of_sample(collector->trace, collector->owners.stacks, measure, &sample,
                                &span))
            continue;
        double time = (double)(run_time_in_scope(collector->run, span.from, span.to) -
                               paused_between(collector, sample.thread, span.from, span.to));
        if (time <= 0)
            continue;
        if (collector->is_surveying || !collector->idle)
            ARRAY_PUSH(collector->threads[sample.thread].explained,
                       (TimeRange){span.from, span.to});
        collector_add_time(collector, (Piece){spent, sample.stack, span.label, sample.thread,
                                              collector_request_of(collector, measure, &sample),
                                              span.from, span.to, time, time});
    }
}

static int by_from(const void *a, const void *b)
{
    return COMPARE(((const TimeRange *)a)->from, ((const TimeRange *)b)->from);
}

static void order_ranges(TimeRanges *ranges)
{
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof(TimeRange), by_from);
    for (size_t i = 1; i < ranges->count; i++)
        ranges->items[i].to = MAX(ranges->items[i].to, ranges->items[i - 1].to);
}

/* Whether an event has the sample's moment already. */
static bool is_explained(const Collector *collector, const SampleCursor *sample)
{
    const TimeRanges *ranges = &collector->threads[sample->thread].explained;
    size_t at = time_ranges_first_reaching(ranges, sample->time);
    return (at < ranges->count && ranges->items[at].from <= sample->time) ||
           paused_between(collector, sample->thread, sample->time, sample->time + 1);
}

/* The runtime's sampler slows down on a busy machine, so a sample stands for the time since its
 * thread's last one. After a long gap the thread was not in managed code. */
static double time_of_sample(Collector *collector, const SampleCursor *sample, double usual)
{
    enum { LONGEST_GAP = 100 };
    int64_t *last = &collector->threads[sample->thread].last_sample;
    int64_t before = *last;
    *last = sample->time;
    double gap = (double)sample->time - (double)before;
    return before && gap > 0 && gap < LONGEST_GAP * usual
               ? gap - (double)paused_between(collector, sample->thread, before, sample->time)
               : usual;
}

/* Samples of one wait are not independent. Over a stay, their variances add up to its square. */
static double lump_of_stay(ThreadCosts *thread, const Piece *piece)
{
    bool goes_on = thread->stay_stack == piece->stack && thread->stay_request == piece->request;
    thread->stay = goes_on ? thread->stay + piece->amount : piece->amount;
    thread->stay_stack = piece->stack;
    thread->stay_request = piece->request;
    return 2 * thread->stay - piece->amount;
}

static void add_queueing(Collector *collector, Piece piece)
{
    const ThreadReadings *readings = &collector->trace->threads.items[piece.thread].readings;
    if (!readings->count || (collector->work->overlaps && piece.request == NO_ID))
        return;
    piece.amount = thread_times_queueing(readings, piece.from, piece.amount);
    piece.spent = SPENT_QUEUE;
    piece.stack = EMPTY_STACK;
    piece.label = collector_route_of(collector, piece.request);
    piece.lump = piece.amount;
    if (piece.amount > 0)
        collector_add_time(collector, piece);
}

/* A wait that began before the recording has no event, so only its samples tell of it. It belongs
 * to no unit of work that the trace has. */
static bool holds_up_work(const Collector *collector, const SampleCursor *sample)
{
    const ThreadCosts *thread = &collector->threads[sample->thread];
    const StackFacts *facts = &collector->owners.stacks[sample->stack];
    return collector->kinds[sample->stack].holds_up_work ||
           (collector->work->unit == PER_SECOND && facts->on_pool && facts->in_handler &&
            (!thread->explained.count || sample->time < thread->explained.items[0].from));
}

static void add_ranked_samples(Collector *collector)
{
    const Trace *trace = collector->trace;
    const Measure *measure = trace->ranked;
    double ns = collector->work->unit == PER_SAMPLE ? 0 : collector->run->ns_per_weight;
    bool by_gaps = ns > 0 && measure->kind == MEASURE_THREAD_TIME && !measure->aggregated &&
                   measure->unit == UNIT_SAMPLE;
    /* An export without counts is in milliseconds or the like, and samplers tick once in each. */
    double per_sample = measure_total(measure) / measure_sample_count(measure);
    per_sample = isfinite(per_sample) && per_sample > 0 ? per_sample : 1;
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        double scale = by_gaps ? time_of_sample(collector, &sample, ns) : ns > 0 ? ns : 1;
        const StackKind *kind = &collector->kinds[sample.stack];
        ThreadCosts *thread = &collector->threads[sample.thread];
        bool waits = placement_is_apart(sample.placement);
        thread->stay_stack = waits ? thread->stay_stack : EMPTY_STACK;
        if (kind->is_left_out || (waits && !(ns > 0 && holds_up_work(collector, &sample))) ||
            !scope_has_sample(&collector->run->scope, &sample) ||
            (ns > 0 && is_explained(collector, &sample)))
            continue;
        Piece piece = {waits && kind->spent == SPENT_CPU ? SPENT_BLOCKED : kind->spent,
                       sample.charged,
                       .thread = sample.thread,
                       collector_request_of(collector, measure, &sample),
                       sample.time,
                       sample.time,
                       sample.weight * scale,
                       (trace->own_sampler ? sample.weight : per_sample) * scale};
        if (waits)
            piece.lump = lump_of_stay(thread, &piece);
        else if (collector->owners.stacks[sample.charged].mine == NO_ID)
            piece.label = collector_route_of(collector, piece.request);
        collector_add_time(collector, piece);
        if (!waits && ns > 0)
            add_queueing(collector, piece);
        if (!waits && !collector->is_surveying)
            collector->table->samples[collector->run->side] += sample.weight / per_sample;
    }
}

static void add_blocked_samples(Collector *collector, const Measure *measure)
{
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        BlockedSpan span;
        const StackKind *kind = &collector->kinds[sample.stack];
        bool is_unreported =
            blocking_of_sample(collector->trace, collector->owners.stacks, measure, &sample, &span);
        if (!holds_up_work(collector, &sample) || kind->is_left_out ||
            !(is_unreported || collector->owners.stacks[sample.stack].in_reported_wait) ||
            !scope_has_sample(&collector->run->scope, &sample) || is_explained(collector, &sample))
            continue;
        Piece piece = {kind->spent == SPENT_LOCK ? SPENT_LOCK : SPENT_BLOCKED,
                       sample.stack,
                       .thread = sample.thread,
                       collector_request_of(collector, measure, &sample),
                       span.from,
                       span.to,
                       (double)(span.to - span.from)};
        piece.lump = lump_of_stay(&collector->threads[sample.thread], &piece);
        collector_add_time(collector, piece);
    }
}

static void add_inferred_awaits(Collector *collector)
{
    InferredAwaits awaits =
        inferred_awaits_find(collector->trace, &collector->run->scope, collector->owners.stacks);
    for (const InferredAwait *one = awaits.items; one < ARRAY_END(awaits); one++)
        collector_add_time(collector,
                           (Piece){SPENT_AWAIT, one->stack, 0, NO_ID, NO_ID, one->span.from,
                                   one->span.to, one->span.time, one->span.time});
    ARRAY_FREE(awaits);
}

/* A pause costs as much as the requests that it stops. */
static double *cost_pauses(Collector *collector)
{
    const Run *run = collector->run;
    const GcLog *log = &collector->trace->gc;
    double *costs = xcalloc(log->pauses.count + 1, sizeof *costs);
    bool by_requests = collector->work->overlaps && collector->work->is_timed;
    for (size_t i = 0; !by_requests && i < log->pauses.count; i++)
        if (run->scope.processes[log->pauses.items[i].process])
            costs[i] =
                (double)run_time_in_scope(run, log->pauses.items[i].from, log->pauses.items[i].to);
    for (size_t i = 0;
         by_requests && i < run->requests.list.count && work_is_kept(i, run->requests.list.count);
         i++) {
        const Request *request = &run->requests.list.items[i];
        for (size_t at = gc_first_pause_after(log, request->process, request->start);
             at < log->pauses.count && log->pauses.items[at].process == request->process &&
             log->pauses.items[at].from < request->end;
             at++) {
            const GcPause *pause = &log->pauses.items[at];
            double time = (double)(MIN(pause->to, request->end) - MAX(pause->from, request->start));
            costs[at] += run_request_weight(run, request) * time;
            collector->unseen[i] -= time;
        }
    }
    return costs;
}

static void add_pauses(Collector *collector)
{
    double *costs = cost_pauses(collector);
    PauseCauses causes = pause_causes_find(collector->trace);
    for (size_t i = 0; i < causes.count && work_is_kept(i, causes.count); i++) {
        const PauseCause *cause = &causes.items[i];
        const GcPause *pause = &collector->trace->gc.pauses.items[cause->pause];
        if (costs[cause->pause] > 0)
            collector_add_time(collector,
                               (Piece){SPENT_GC, cause->stack, cause->reason, NO_ID, NO_ID,
                                       pause->from, pause->to, cause->share * costs[cause->pause],
                                       costs[cause->pause]});
    }
    ARRAY_FREE(causes);
    free(costs);
}

void thread_costs_add(Collector *collector)
{
    static const struct {
        Topic topic;
        MeasureKind kind;
        Spent spent;
    } events[] = {{TOPIC_LOCKS, MEASURE_LOCK, SPENT_LOCK},
                  {TOPIC_WAITS, MEASURE_WAIT, SPENT_BLOCKED},
                  {TOPIC_JIT, MEASURE_JIT, SPENT_JIT}};
    const Trace *trace = collector->trace;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (collector_is_recorded(collector, events[i].topic))
            add_events(collector, events[i].kind, events[i].spent);
    for (size_t i = 0; i < trace->threads.count; i++) {
        order_ranges(&collector->threads[i].explained);
        collector->threads[i] = (ThreadCosts){.explained = collector->threads[i].explained};
    }
    if (collector_is_recorded(collector, TOPIC_GC))
        add_pauses(collector);
    add_ranked_samples(collector);
    for (size_t i = 0; i < trace->measures.count; i++)
        if (trace->measures.items[i]->kind == MEASURE_BLOCKED && collector->recorded)
            add_blocked_samples(collector, trace->measures.items[i]);
    if (collector->idle && work_has_unit(collector->work))
        add_inferred_awaits(collector);
}
