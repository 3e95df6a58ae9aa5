#include "model/explain/costs.h"

#include <math.h>

#include "model/explain/thread_costs.h"
#include "model/requests/accounts.h"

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
                       collector_request_of(collector, measure, &sample),
                       sample.time,
                       sample.time,
                       sample.weight,
                       sample.weight};
        collector_add_cost(collector, &piece, 1);
    }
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
    for (size_t i = 0; i < accounts.delays.count && work_is_kept(i, accounts.delays.count); i++) {
        const Delay *delay = &accounts.delays.items[i];
        bool is_call = delay->part == PART_CHILD;
        if ((is_call || delay->part == PART_AWAIT) && delay->charged &&
            collector_is_recorded(collector, is_call ? TOPIC_HTTP_CALLS : TOPIC_AWAITS))
            collector_add_time(collector,
                               (Piece){is_call ? SPENT_CALL : SPENT_AWAIT, delay->stack,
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
    for (uint32_t i = 0; i < requests->list.count && work_is_kept(i, requests->list.count); i++) {
        const Request *request = &requests->list.items[i];
        double time = (double)request_length(request) + collector->unseen[i];
        StackId end = request->stop_mark == NO_ID
                          ? EMPTY_STACK
                          : collector->trace->marks.items[request->stop_mark].stack;
        Piece piece = {SPENT_UNSEEN, end,  collector_route_of(collector, i),
                       NO_ID,        i,    request->start,
                       request->end, time, fabs(time)};
        if (request->state != REQUEST_UNTIMED)
            collector_add_cost(collector, &piece, 1);
    }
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
        collector.idle = idle_time_new(trace, &run->scope, work_has_unit(work));
        collector.is_surveying = true;
        thread_costs_add(&collector);
        idle_time_settle(collector.idle);
        collector.is_surveying = false;
    }
    thread_costs_add(&collector);
    if (work->overlaps && work->is_timed) {
        add_calls_and_awaits(&collector);
        add_unseen_time(&collector);
    }
    if (collector_is_recorded(&collector, TOPIC_ALLOC))
        add_counts(&collector, MEASURE_ALLOC, COUNTED_BYTES);
    if (collector_is_recorded(&collector, TOPIC_EXCEPTIONS))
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
    for (const Run *run = work->runs.items; run < ARRAY_END(work->runs); run++) {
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
    for (size_t i = 0; i < work.runs.count && work_report(i, work.runs.count) != WORK_DISCARDED;
         i++)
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
