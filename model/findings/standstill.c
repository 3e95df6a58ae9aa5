#include "model/findings/standstill.h"

#include "model/core/number.h"
#include "model/requests/blocking.h"
#include "model/requests/inferred_awaits.h"

/* A program whose own code runs for less of the time does nothing but wait. */
#define LEAST_WORK 0.02
#define SHORTEST_ENDLESS_NS 1e9
/* Less than all, since the sampler starts and stops a little apart from the events. */
#define ENDLESS_SHARE 0.9
/* A signal may wake it for a moment. */
#define MOST_RUNNING_WHEN_STUCK 1e-4

static bool works_until_done(const SiteIndex *sites, const Scope *scope, const CpuUses *cpu)
{
    const Trace *trace = sites->trace;
    if (!trace->own_sampler || !scope_is_whole_run(scope, trace))
        return false;
    for (size_t i = 0; i < trace->modules.count; i++)
        if (slice_is(names_slice(trace->names, trace->modules.items[i].name),
                     "Microsoft.Extensions.Hosting"))
            return false;
    return cpu_uses_below_own_code(cpu, sites) >= LEAST_WORK * (double)trace->duration;
}

/* Spinning is part of a wait. Contention has a finding of its own, which says what the lock's owner
 * was doing. */
static void note_activity(IdleTime *idle, const SiteIndex *sites, const Scope *scope,
                          const CpuUses *cpu)
{
    const Trace *trace = sites->trace;
    FOR_EACH_SAMPLE (sample, &trace->ranked->samples) {
        if (cpu->by_stack[USE_SPINNING][sample.stack] > 0 || !scope_has_sample(scope, &sample))
            continue;
        double ns = sample.weight * cpu->ns_per_weight;
        ns += thread_times_queueing(&trace->threads.items[sample.thread].readings, sample.time, ns);
        idle_time_note(idle,
                       &(ThreadSpan){sample.thread, sample.time, sample.time, ns, THREAD_ACTIVE});
    }
    const Measure *locks = trace_events_measure(trace, MEASURE_LOCK);
    FOR_EACH_SAMPLE (sample, &locks->samples) {
        BlockedSpan span;
        if (scope_has_sample(scope, &sample) &&
            blocking_of_sample(trace, sites->stacks, locks, &sample, &span))
            idle_time_note(idle, &(ThreadSpan){NO_ID, span.from, span.to,
                                               (double)(span.to - span.from), THREAD_ACTIVE});
    }
}

typedef struct {
    ThreadSpan span;
    double *sum; /* that its share goes to; may be NULL */
} Wait;

typedef ARRAY(Wait) Waits;

bool standstill_is_async_entry(const Trace *trace, MethodId method)
{
    Slice name = names_slice(trace->names, trace->methods.items[method].name);
    return slice_find(name, ".<Main>(") < name.len;
}

/* NULL for the thread pool, all of whose waits other rules count. */
static double *sum_of_blocking(const SiteIndex *sites, StackId stack, Standstill *standstill)
{
    const StackFacts *facts = &sites->stacks[stack];
    return standstill_is_async_entry(sites->trace, facts->mine) ? &standstill->awaited[stack]
           : facts->on_pool                                     ? NULL
                                                                : &standstill->blocked[stack];
}

static void list_blockings(const SiteIndex *sites, const Scope *scope, Standstill *standstill,
                           Waits *out)
{
    const Measure *blocked = trace_events_measure(sites->trace, MEASURE_BLOCKED);
    FOR_EACH_SAMPLE (sample, &blocked->samples) {
        const StackFacts *facts = &sites->stacks[sample.stack];
        BlockedSpan span;
        bool is_own_wait =
            blocking_of_sample(sites->trace, sites->stacks, blocked, &sample, &span) &&
            !facts->in_reported_wait;
        if (facts->mine != NO_ID && scope_has_sample(scope, &sample))
            ARRAY_PUSH(*out,
                       (Wait){{sample.thread, span.from, span.to, (double)(span.to - span.from),
                               is_own_wait ? THREAD_BLOCKED : THREAD_WAITS_FOR_OTHERS},
                              .sum = sum_of_blocking(sites, sample.stack, standstill)});
    }
}

/* A wait that began before the recording has no event, and other rules have those that do. */
static double *new_endless_waits(const SiteIndex *sites, const Scope *scope)
{
    const Trace *trace = sites->trace;
    const Samples *blocked = &trace_events_measure(trace, MEASURE_BLOCKED)->samples;
    double *by_stack = xcalloc(trace->stacks.nodes.count, sizeof *by_stack);
    TimeRange window = scope_watched_window(scope, trace);
    double length = (double)scope_time_between(scope, window.from, window.to);
    if (!blocked->count || length < SHORTEST_ENDLESS_NS)
        return by_stack;
    struct {
        StackId stack;
        double ns;
        bool has_moved;
    } *threads = xcalloc(trace->threads.count, sizeof *threads);
    FOR_EACH_SAMPLE (sample, &trace_events_measure(trace, MEASURE_LOCK)->samples)
        threads[sample.thread].has_moved = true;
    FOR_EACH_SAMPLE (sample, &trace_events_measure(trace, MEASURE_WAIT)->samples)
        threads[sample.thread].has_moved = true;
    FOR_EACH_SAMPLE (sample, blocked) {
        if (!scope_has_sample(scope, &sample))
            continue;
        threads[sample.thread].has_moved |=
            threads[sample.thread].stack && threads[sample.thread].stack != sample.stack;
        threads[sample.thread].stack = sample.stack;
        threads[sample.thread].ns += sample.weight * NS_PER_MS;
    }
    for (uint32_t i = 0; i < trace->threads.count; i++)
        if (!threads[i].has_moved &&
            (double)scope_thread_times(scope, trace, i).running <
                MOST_RUNNING_WHEN_STUCK * length &&
            threads[i].ns >= ENDLESS_SHARE * length &&
            sites->stacks[threads[i].stack].mine != NO_ID)
            by_stack[threads[i].stack] += threads[i].ns;
    free(threads);
    return by_stack;
}

Standstill standstill_of(const SiteIndex *sites, const Scope *scope, const CpuUses *cpu)
{
    const Trace *trace = sites->trace;
    Standstill standstill = {xcalloc(trace->stacks.nodes.count, sizeof(double)),
                             xcalloc(trace->stacks.nodes.count, sizeof(double)),
                             .endless = new_endless_waits(sites, scope)};
    if (!works_until_done(sites, scope, cpu))
        return standstill;
    Waits waits = {0};
    list_blockings(sites, scope, &standstill, &waits);
    InferredAwaits awaits = inferred_awaits_find(trace, scope, sites->stacks);
    for (const InferredAwait *one = awaits.items; one < ARRAY_END(awaits); one++)
        ARRAY_PUSH(waits, (Wait){one->span, .sum = &standstill.awaited[one->stack]});

    IdleTime *idle = idle_time_new(trace, scope, true);
    note_activity(idle, sites, scope, cpu);
    for (const Wait *wait = waits.items; wait < ARRAY_END(waits); wait++)
        idle_time_note(idle, &wait->span);
    idle_time_settle(idle);
    for (const Wait *wait = waits.items; wait < ARRAY_END(waits); wait++)
        if (wait->sum)
            *wait->sum += wait->span.time * idle_time_share(idle, &wait->span);
    idle_time_free(idle);
    ARRAY_FREE(awaits);
    ARRAY_FREE(waits);
    return standstill;
}

void standstill_free(Standstill *standstill)
{
    free(standstill->blocked);
    free(standstill->awaited);
    free(standstill->endless);
}

double *standstill_new_main_waits(const SiteIndex *sites, const Scope *scope, const CpuUses *cpu)
{
    const Trace *trace = sites->trace;
    const WorkAndWaits *by_thread = cpu->profile.by_thread;
    double *by_stack = xcalloc(trace->stacks.nodes.count, sizeof *by_stack);
    const Samples *blocked = &trace_events_measure(trace, MEASURE_BLOCKED)->samples;
    uint32_t busiest = NO_ID;
    FOR_EACH_SAMPLE (sample, blocked)
        if (sites->stacks[sample.stack].mine != NO_ID && scope_has_sample(scope, &sample) &&
            (busiest == NO_ID || by_thread[sample.thread].work > by_thread[busiest].work))
            busiest = sample.thread;
    FOR_EACH_SAMPLE (sample, blocked)
        if (sample.thread == busiest && sites->stacks[sample.stack].mine != NO_ID &&
            scope_has_time(scope, sample.time))
            by_stack[sample.stack] += sample.weight * NS_PER_MS;
    return by_stack;
}
