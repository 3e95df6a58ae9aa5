#include "model/requests/starvation.h"

#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/requests/blocking.h"

/* The runtime calls a pool starved once no queued work was taken for half a second, and then adds
 * a thread about every second. */
#define STARVED_AFTER (500 * (int64_t)NS_PER_MS)
#define LONGEST_GAP (2500 * (int64_t)NS_PER_MS)

typedef ARRAY(PoolChange) Additions;

/* For a thread that blocks on a task, the pool wakes an idle thread or starts one at once, up to
 * twice the processors. Only a thread beyond those comes late. */
static Additions find_late_threads(const Trace *trace, const Scope *scope)
{
    Additions late = {0};
    PoolChange latest = {.process = NO_ID};
    for (size_t i = 0; i < trace->requests.pool_changes.count; i++) {
        PoolChange change = trace->requests.pool_changes.items[i];
        bool is_late = change.reason == POOL_STARVED;
        if (change.reason != POOL_NEW_THREAD) {
            latest = change;
        } else if (latest.process == change.process && latest.reason == POOL_TASK_BLOCKED) {
            is_late = change.goal > 2 * (uint64_t)trace->cpu_count;
            change.reason = POOL_TASK_BLOCKED;
        }
        if (is_late &&
            (!scope || (scope->processes[change.process] && scope_has_time(scope, change.time))))
            ARRAY_PUSH(late, change);
    }
    return late;
}

static void add_shortages(Starvation *starvation, const Additions *late)
{
    int64_t reached = 0;
    for (size_t i = 0; i < late->count; i++) {
        const PoolChange *change = &late->items[i];
        const PoolChange *before = i && change[-1].process == change->process ? change - 1 : NULL;
        reached = before ? reached : 0;
        if (!before || before->reason != change->reason ||
            change->time - before->time > LONGEST_GAP) {
            int64_t from = change->time - (change->reason == POOL_STARVED ? STARVED_AFTER : 0);
            reached = MAX(reached, from);
            ARRAY_PUSH(starvation->shortages,
                       (Shortage){reached, .process = change->process, .reason = change->reason});
        }
        Shortage *shortage = &ARRAY_LAST(starvation->shortages);
        starvation->time += MAX(change->time - reached, 0);
        shortage->to = reached = MAX(change->time, reached);
        shortage->added++;
        shortage->threads = change->goal;
        starvation->added++;
        starvation->most_threads = MAX(starvation->most_threads, change->goal);
    }
}

static size_t first_addition_from(const Additions *late, uint32_t process, int64_t time)
{
    size_t low = 0;
    for (size_t high = late->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const PoolChange *change = &late->items[middle];
        if (change->process != process ? change->process < process : change->time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    const Trace *trace;
    Starvation *starvation;
    const Additions *late;
    Map blocker_by_site;
    Map threads_by_blocker_and_addition;
} Blaming;

static void blame(Blaming *blaming, const SampleCursor *wait, BlockedSpan span, MethodId site)
{
    const Additions *late = blaming->late;
    uint32_t process = blaming->trace->threads.items[wait->thread].process;
    size_t first = first_addition_from(late, process, span.from);
    size_t end = first_addition_from(late, process, span.to);
    if (first >= end)
        return;
    uint32_t *slot = map_slot(&blaming->blocker_by_site, site);
    if (*slot == NO_ID) {
        *slot = (uint32_t)blaming->starvation->blockers.count;
        ARRAY_PUSH(blaming->starvation->blockers,
                   (Blocker){site, span.label, wait->stack, .from = TIME_NEVER});
    }
    Blocker *blocker = &blaming->starvation->blockers.items[*slot];
    blocker->blocked += (double)(span.to - span.from);
    blocker->from = MIN(blocker->from, late->items[first].time);
    blocker->to = MAX(blocker->to, late->items[end - 1].time);
    for (size_t i = first; i < end; i++) {
        uint32_t *threads =
            map_slot(&blaming->threads_by_blocker_and_addition, map_pair(*slot, (uint32_t)i));
        blocker->added += *threads == NO_ID;
        *threads = *threads == NO_ID ? 1 : *threads + 1;
        blocker->threads = MAX(blocker->threads, *threads);
    }
}

static int by_falling_time(const void *left, const void *right)
{
    const Blocker *a = left;
    const Blocker *b = right;
    return a->blocked != b->blocked ? COMPARE(b->blocked, a->blocked) : COMPARE(a->site, b->site);
}

static void add_blockers(Starvation *starvation, const Trace *trace, const Additions *late)
{
    Blaming blaming = {trace, starvation, .late = late};
    StackFacts *stacks = stack_facts_new(trace);
    for (size_t i = 0; i < trace->measures.count; i++) {
        const Measure *measure = trace->measures.items[i];
        BlockedSpan span;
        if (measure->unit == UNIT_MS)
            FOR_EACH_SAMPLE (wait, &measure->samples)
                if (stacks[wait.stack].on_pool &&
                    blocking_of_sample(trace, stacks, measure, &wait, &span))
                    blame(&blaming, &wait, span, stack_facts_site(&stacks[wait.stack]));
    }
    if (starvation->blockers.count)
        qsort(starvation->blockers.items, starvation->blockers.count, sizeof(Blocker),
              by_falling_time);
    map_free(&blaming.blocker_by_site);
    map_free(&blaming.threads_by_blocker_and_addition);
    free(stacks);
}

static bool fills_cpus(const Trace *trace, const Scope *scope)
{
    double running = 0;
    for (uint32_t i = 0; i < trace->threads.count; i++)
        running += (double)scope_thread_times(scope, trace, i).running;
    return running > 0.7 * trace->cpu_count * (double)scope_time_between(scope, 0, trace->duration);
}

Starvation starvation_find(const Trace *trace, const Scope *scope)
{
    Starvation starvation = {0};
    Additions late = find_late_threads(trace, scope);
    add_shortages(&starvation, &late);
    /* A lone thread for a blocked task shows no time in which work waited. */
    if (starvation.time)
        add_blockers(&starvation, trace, &late);
    else
        starvation_free(&starvation);
    starvation.cpus_are_full = scope && fills_cpus(trace, scope);
    ARRAY_FREE(late);
    return starvation;
}

void starvation_free(Starvation *starvation)
{
    ARRAY_FREE(starvation->shortages);
    ARRAY_FREE(starvation->blockers);
    *starvation = (Starvation){0};
}
