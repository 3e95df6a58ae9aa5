#include "model/explain/costs.h"

#include <math.h>

#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/explain/idle_time.h"
#include "model/explain/pause_causes.h"
#include "model/explain/stack_kinds.h"
#include "model/requests/accounts.h"
#include "model/requests/blocking.h"
#include "model/runtime/topics.h"

/* A long wait of a program that does one thing at a time is no single chance event: it counts as
 * one observation for each such part of the recording that it lasts. */
enum { PARTS_OF_A_RECORDING = 64 };

typedef struct {
    TimeRanges explained; /* by a contention, a wait or a compilation; in order and apart */
    int64_t last_sample;
    StackId stay_stack;
    uint32_t stay_request;
    double stay;
} ThreadCosts;

typedef struct {
    CostTable *table;
    const Work *work;
    const Run *run;
    const Trace *trace;
    unsigned recorded; /* a bit for each topic that no run is known to lack */
    Owners owners;
    StackKind *kinds;
    ThreadCosts *threads;
    double *unseen;    /* by request */
    IdleTime *idle;    /* NULL when units overlap */
    bool is_surveying; /* the first pass only fills `idle` */
    Map by_key;
} Collector;

/* One sample, event or pause. */
typedef struct {
    Spent spent;
    StackId stack;
    NameId label;
    uint32_t thread, request; /* each may be NO_ID */
    int64_t from, to;
    double amount;
    double lump; /* the amount that comes and goes with it by chance */
} Piece;

static bool is_recorded(const Collector *collector, Topic topic)
{
    return collector->recorded >> topic & 1;
}

static void add_cost(Collector *collector, const Piece *piece, double weight)
{
    const Run *run = collector->run;
    CostTable *table = collector->table;
    const Request *request =
        piece->request == NO_ID ? NULL : &run->requests.list.items[piece->request];
    bool is_outside = collector->work->overlaps && collector->work->is_timed && !request &&
                      piece->spent != SPENT_GC;
    weight *= request ? run_request_weight(run, request) : 1;
    if (weight <= 0 || collector->is_surveying)
        return;
    uint32_t key[] = {piece->stack, piece->spent, piece->label, is_outside};
    uint32_t *id = map_slot(&collector->by_key, map_hash_bytes(key, sizeof key, 0));
    if (*id == NO_ID) {
        *id = (uint32_t)table->costs.count;
        ARRAY_PUSH(table->costs, (MethodCost){(uint32_t)(run - collector->work->runs.items),
                                              run->side, piece->stack, piece->spent, piece->label,
                                              .is_outside = is_outside});
    }
    MethodCost *cost = &table->costs.items[*id];
    cost->sum += weight * piece->amount;
    cost->variance += weight * weight * fabs(piece->amount) * piece->lump;
    cost->events += weight;
    size_t first = run_slot_at(run, request ? request->start : piece->from);
    size_t last = request || piece->spent == SPENT_GC ? first : run_slot_at(run, piece->to);
    for (size_t slot = first; slot <= last; slot++)
        cost->by_slot[slot] += (float)(weight * piece->amount / (double)(last - first + 1));
}

static void add_time(Collector *collector, Piece piece)
{
    const StackFacts *facts = &collector->owners.stacks[piece.stack];
    const Run *run = collector->run;
    double longest = (double)(run->window.to - run->window.from) / PARTS_OF_A_RECORDING;
    double weight = 1;
    if (collector->idle && longest > 0 && run->ns_per_weight > 0)
        piece.lump = fmin(piece.lump, longest);
    if (piece.request != NO_ID && piece.spent != SPENT_QUEUE)
        collector->unseen[piece.request] -= piece.amount;
    bool is_blocked = piece.spent == SPENT_BLOCKED;
    if (collector->idle && !(collector->work->unit == PER_SECOND && is_blocked && facts->on_pool)) {
        ThreadSpan span = {piece.thread, piece.from, piece.to, piece.amount,
                           !is_blocked               ? THREAD_ACTIVE
                           : facts->in_reported_wait ? THREAD_WAITS_FOR_OTHERS
                                                     : THREAD_BLOCKED};
        if (collector->is_surveying)
            idle_time_note(collector->idle, &span);
        else if (is_blocked)
            weight = idle_time_share(collector->idle, &span);
    }
    /* Other threads hold up no request by waiting. */
    if (collector->idle || piece.request != NO_ID || facts->on_pool ||
        (SPENT_BIT(piece.spent) & SPENT_RUNNING))
        add_cost(collector, &piece, weight);
}

static uint32_t request_of(const Collector *collector, const Measure *measure,
                           const SampleCursor *sample)
{
    return collector->work->overlaps ? owners_of_sample(&collector->owners, measure, sample)
                                     : NO_ID;
}

static int64_t paused_between(const Collector *collector, uint32_t thread, int64_t from, int64_t to)
{
    const Trace *trace = collector->trace;
    return is_recorded(collector, TOPIC_GC) && from < to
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
        add_time(collector,
                 (Piece){spent, sample.stack, span.label, sample.thread,
                         request_of(collector, measure, &sample), span.from, span.to, time, time});
    }
}

static void add_counts(Collector *collector, MeasureKind kind, Spent counted)
{
    const Measure *measure = trace_events_measure(collector->trace, kind);
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        if (placement_is_apart(sample.placement) ||
            !scope_has_sample(&collector->run->scope, &sample))
            continue;
        Piece piece = {counted,
                       sample.stack,
                       sample.label,
                       sample.thread,
                       request_of(collector, measure, &sample),
                       sample.time,
                       sample.time,
                       sample.weight,
                       sample.weight};
        add_cost(collector, &piece, 1);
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

static NameId route_of(const Collector *collector, uint32_t request)
{
    const Requests *requests = &collector->run->requests;
    return request == NO_ID
               ? 0
               : names_intern(
                     collector->trace->names,
                     slice_of(requests->routes.items[requests->list.items[request].route]));
}

/* A thread that had to wait for a CPU did so in proportion to how long it ran. */
static void add_queueing(Collector *collector, Piece piece)
{
    const int64_t near = 20 * (int64_t)NS_PER_MS;
    const ThreadReadings *readings = &collector->trace->threads.items[piece.thread].readings;
    if (!readings->count || (collector->work->overlaps && piece.request == NO_ID))
        return;
    ThreadTimes times = thread_times_between(readings, piece.from - near, piece.from + near);
    piece.amount *= (double)times.runnable / fmax((double)times.running, piece.amount);
    piece.spent = SPENT_QUEUE;
    piece.stack = EMPTY_STACK;
    piece.label = route_of(collector, piece.request);
    piece.lump = piece.amount;
    if (piece.amount > 0)
        add_time(collector, piece);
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
                       request_of(collector, measure, &sample),
                       sample.time,
                       sample.time,
                       sample.weight * scale,
                       per_sample * scale};
        if (waits)
            piece.lump = lump_of_stay(thread, &piece);
        else if (collector->owners.stacks[sample.charged].mine == NO_ID)
            piece.label = route_of(collector, piece.request);
        add_time(collector, piece);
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
                       request_of(collector, measure, &sample),
                       span.from,
                       span.to,
                       (double)(span.to - span.from)};
        piece.lump = lump_of_stay(&collector->threads[sample.thread], &piece);
        add_time(collector, piece);
    }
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
    for (size_t i = 0; by_requests && i < run->requests.list.count; i++) {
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
    for (const PauseCause *cause = causes.items; cause < causes.items + causes.count; cause++) {
        const GcPause *pause = &collector->trace->gc.pauses.items[cause->pause];
        if (costs[cause->pause] > 0)
            add_time(collector,
                     (Piece){SPENT_GC, cause->stack, cause->reason, NO_ID, NO_ID, pause->from,
                             pause->to, cause->share * costs[cause->pause], costs[cause->pause]});
    }
    ARRAY_FREE(causes);
    free(costs);
}

/* A path differs from call to call, so a call is told by its host. */
static NameId host_of_call(const Trace *trace, NameId address)
{
    Slice text = names_slice(trace->names, address);
    return names_intern(trace->names, slice_until(text, slice_find(text, "/")));
}

static void add_calls_and_awaits(Collector *collector)
{
    Accounts accounts = accounts_new(&collector->owners);
    for (size_t i = 0; i < accounts.delays.count; i++) {
        const Delay *delay = &accounts.delays.items[i];
        bool is_call = delay->part == PART_CHILD;
        if ((is_call || delay->part == PART_AWAIT) && delay->charged &&
            is_recorded(collector, is_call ? TOPIC_HTTP_CALLS : TOPIC_AWAITS))
            add_time(collector, (Piece){is_call ? SPENT_CALL : SPENT_AWAIT, delay->stack,
                                        is_call ? host_of_call(collector->trace, delay->label) : 0,
                                        NO_ID, delay->request, delay->from, delay->to,
                                        (double)delay->charged, (double)delay->charged});
    }
    accounts_free(&accounts);
}

/* A short request often has more CPU samples than time. Such errors cancel, so none is cut off. */
static void add_unseen_time(Collector *collector)
{
    const Requests *requests = &collector->run->requests;
    for (uint32_t i = 0; i < requests->list.count; i++) {
        const Request *request = &requests->list.items[i];
        double time = (double)request_length(request) + collector->unseen[i];
        StackId end = request->stop_mark == NO_ID
                          ? EMPTY_STACK
                          : collector->trace->marks.items[request->stop_mark].stack;
        Piece piece = {SPENT_UNSEEN, end,  route_of(collector, i),
                       NO_ID,        i,    request->start,
                       request->end, time, fabs(time)};
        if (request->state != REQUEST_UNTIMED)
            add_cost(collector, &piece, 1);
    }
}

static void add_thread_costs(Collector *collector)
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
        if (is_recorded(collector, events[i].topic))
            add_events(collector, events[i].kind, events[i].spent);
    for (size_t i = 0; i < trace->threads.count; i++) {
        order_ranges(&collector->threads[i].explained);
        collector->threads[i] = (ThreadCosts){.explained = collector->threads[i].explained};
    }
    if (is_recorded(collector, TOPIC_GC))
        add_pauses(collector);
    add_ranked_samples(collector);
    for (size_t i = 0; i < trace->measures.count; i++)
        if (trace->measures.items[i]->kind == MEASURE_BLOCKED && collector->recorded)
            add_blocked_samples(collector, trace->measures.items[i]);
}

/* A benchmark's report gives the time of an operation, and its traces how that time is divided. */
static void count_units_by_costs(CostTable *table, const Run *run, size_t first_cost)
{
    const BenchJudgement *timing = table->work.timing;
    SideWork *side = &table->work.sides[run->side];
    double total = 0;
    for (size_t i = first_cost; i < table->costs.count; i++)
        total += table->costs.items[i].spent < COUNTED_BYTES ? table->costs.items[i].sum : 0;
    if (timing && run->ns_per_weight > 0)
        total = fmax(total, (double)run_time_in_scope(run, run->window.from, run->window.to));
    double each = !timing ? 1 : timing->base_ns * (run->side == SIDE_BASE ? 1 : timing->ratio);
    side->units += total / each;
    side->slot_units[run->first_slot] += total / each;
    side->time += timing ? total : 0;
}

static void collect_run(CostTable *table, const Run *run, unsigned recorded)
{
    const Work *work = &table->work;
    const Trace *trace = run->input->trace;
    Requests none = {trace, .activity = ""};
    Collector collector = {table,
                           work,
                           run,
                           trace,
                           recorded,
                           work->overlaps ? owners_new(&run->requests)
                                          : (Owners){&none, .stacks = stack_facts_new(trace)},
                           .threads = xcalloc(trace->threads.count + 1, sizeof(ThreadCosts)),
                           .unseen = xcalloc(run->requests.list.count + 1, sizeof(double))};
    collector.kinds = stack_kinds_new(trace, collector.owners.stacks, recorded);
    table->callers[run - work->runs.items] = stack_kinds_callers(trace, collector.owners.stacks);
    size_t first_cost = table->costs.count;
    if (!work->overlaps && recorded) {
        collector.idle = idle_time_new(run, work_has_unit(work));
        collector.is_surveying = true;
        add_thread_costs(&collector);
        idle_time_settle(collector.idle);
        collector.is_surveying = false;
    }
    add_thread_costs(&collector);
    if (work->overlaps && work->is_timed) {
        add_calls_and_awaits(&collector);
        add_unseen_time(&collector);
    }
    if (is_recorded(&collector, TOPIC_ALLOC))
        add_counts(&collector, MEASURE_ALLOC, COUNTED_BYTES);
    if (is_recorded(&collector, TOPIC_EXCEPTIONS))
        add_counts(&collector, MEASURE_THROW, COUNTED_THROWS);
    if (work->unit == PER_OPERATION || work->unit == PER_SAMPLE)
        count_units_by_costs(table, run, first_cost);
    for (uint32_t i = 0; i < trace->threads.count; i++)
        ARRAY_FREE(collector.threads[i].explained);
    idle_time_free(collector.idle);
    owners_free(&collector.owners);
    map_free(&collector.by_key);
    free(collector.kinds);
    free(collector.threads);
    free(collector.unseen);
}

/* What only one side recorded would look new. Events count only beside samples of known time. */
static unsigned find_common_topics(const Work *work)
{
    unsigned topics = work->unit == PER_SAMPLE ? 0 : ~0U;
    for (const Run *run = work->runs.items; run < work->runs.items + work->runs.count; run++) {
        const Trace *trace = run->input->trace;
        for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
            if (topic_recorded(trace, topic) == RECORDED_NO)
                topics &= ~(1U << topic);
        if (trace->ranked->samples.count && !(run->ns_per_weight > 0))
            topics = 0;
    }
    return topics;
}

CostTable costs_collect(Work work)
{
    CostTable table = {work, .callers = (StackId **)xcalloc(work.runs.count, sizeof(StackId *))};
    table.candidates = candidates_list(&table.work);
    unsigned recorded = find_common_topics(&work);
    for (size_t i = 0; i < work.runs.count; i++)
        collect_run(&table, &work.runs.items[i], recorded);
    return table;
}

void costs_free(CostTable *table)
{
    for (size_t i = 0; i < table->work.runs.count; i++)
        free(table->callers[i]);
    free((void *)table->callers);
    ARRAY_FREE(table->costs);
    candidates_free(&table->candidates);
    work_free(&table->work);
}
