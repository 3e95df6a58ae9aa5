#include "model/cost/lock_owners.h"

#include <math.h>

#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/trace/user_code.h"

/* On a busy machine, the runtime's sampler can be this late. */
enum { LONGEST_GAP = 50 * NS_PER_MS };
/* Samples are a millisecond apart, so they cannot say where an owner was in less waiting. */
enum { SHORTEST_SAMPLED_MS = 1 };

/* Something that a thread, or a lock, did from one time to another. */
typedef struct {
    uint32_t of;
    uint32_t what; /* a thread's stack, or a lock's owner */
    int64_t from, to;
    MethodId taken_in; /* of a lock whose owner had waited for it; otherwise NO_ID */
} Spell;

typedef ARRAY(Spell) Spells;

typedef struct {
    LockOwners *owners;
    Spells holders, doings;
    bool *holds;    /* by thread: whether it ever had a lock */
    bool is_uneven; /* the doings are the runtime's samples */
    Map sites;      /* each lock with each method that waited for it */
    Map time_by_stacks;
    int64_t longest_wait;
} OwnerSearch;

static MethodId method_at(const Trace *trace, StackId stack)
{
    return trace->versions.items[trace->stacks.nodes.items[stack].version].method;
}

static int by_subject_then_time(const void *left, const void *right)
{
    const Spell *a = left;
    const Spell *b = right;
    return a->of != b->of ? COMPARE(a->of, b->of) : COMPARE(a->from, b->from);
}

/* Sorts them, and ends each where its subject's next begins. */
static void put_in_order(Spells *spells)
{
    if (spells->count)
        qsort(spells->items, spells->count, sizeof *spells->items, by_subject_then_time);
    for (size_t i = 0; i + 1 < spells->count; i++)
        if (spells->items[i + 1].of == spells->items[i].of)
            spells->items[i].to = MIN(spells->items[i].to, spells->items[i + 1].from);
}

static size_t first_reaching(const Spells *spells, uint32_t of, int64_t time)
{
    size_t low = 0;
    for (size_t high = spells->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const Spell *spell = &spells->items[middle];
        if (spell->of < of || (spell->of == of && spell->to <= time))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A lock changes hands while a thread waits. Each contention tells who had it at its start, and
 * that the waiter has it at its end. */
static void find_holders(OwnerSearch *search, const Samples *contentions)
{
    bool *holds = search->holds = xcalloc(search->owners->trace->threads.count, sizeof *holds);
    FOR_EACH_SAMPLE (sample, contentions) {
        if (sample.detail == NO_ID)
            continue;
        MethodId site = method_at(search->owners->trace, sample.charged);
        ARRAY_PUSH(search->holders,
                   (Spell){sample.label, sample.detail, sample.time, TIME_NEVER, NO_ID});
        ARRAY_PUSH(search->holders,
                   (Spell){sample.label, sample.thread, sample_end(&sample), TIME_NEVER, site});
        map_put(&search->sites, map_pair(sample.label, site), true);
        search->longest_wait = MAX(search->longest_wait, sample_end(&sample) - sample.time);
        holds[sample.detail] = holds[sample.thread] = true;
    }
    put_in_order(&search->holders);
}

static void add_doing(OwnerSearch *search, uint32_t thread, StackId stack, int64_t from, int64_t to)
{
    if (search->holds[thread])
        ARRAY_PUSH(search->doings, (Spell){thread, stack, from, to, NO_ID});
}

/* The runtime's sampler comes at uneven times, so its sample lasts until the thread's next. A
 * sample of CPU time lasts one interval. Without samples of blocked time, the waits are all there
 * is. */
static void find_doings(OwnerSearch *search)
{
    const Trace *trace = search->owners->trace;
    const Measure *sampled = trace->ranked;
    const Samples *blocked = &trace_events_measure(trace, MEASURE_BLOCKED)->samples;
    search->is_uneven = sampled->kind == MEASURE_THREAD_TIME && sampled->samples.count;
    int64_t length = search->is_uneven       ? LONGEST_GAP
                     : sampled->interval > 0 ? sampled->interval
                                             : NS_PER_MS;
    if (sampled->kind == MEASURE_CPU || sampled->kind == MEASURE_THREAD_TIME)
        FOR_EACH_SAMPLE (sample, &sampled->samples)
            add_doing(search, sample.thread, sample.charged, sample.time, sample.time + length);
    FOR_EACH_SAMPLE (sample, blocked) {
        int64_t half = (sample_end(&sample) - sample.time) / 2;
        add_doing(search, sample.thread, sample.stack, sample.time - half, sample.time + half);
    }
    const MeasureKind exact[] = {MEASURE_WAIT, MEASURE_LOCK};
    for (size_t i = 0; !search->is_uneven && !blocked->count && i < COUNT_OF(exact); i++)
        FOR_EACH_SAMPLE (sample, &trace_events_measure(trace, exact[i])->samples)
            add_doing(search, sample.thread, sample.stack, sample.time, sample_end(&sample));
    put_in_order(&search->doings);
}

/* What an owner was last seen doing may be from before it had the lock. */
static size_t first_doing(const OwnerSearch *search, const Spell *holder)
{
    size_t first = first_reaching(&search->doings, holder->what, holder->from);
    bool is_earlier = first < search->doings.count &&
                      search->doings.items[first].of == holder->what &&
                      search->doings.items[first].from < holder->from;
    return first + (is_earlier && (search->is_uneven || holder->taken_in != NO_ID));
}

/* A method that stays on the owner's stack while it has the lock: one that others wait in, or else
 * the caller of the user's innermost. */
static MethodId guess_holding_method(const OwnerSearch *search, NameId lock, StackId stack)
{
    const Trace *trace = search->owners->trace;
    const StackNode *nodes = trace->stacks.nodes.items;
    for (StackId at = stack; at != EMPTY_STACK; at = nodes[at].caller)
        if (map_get(&search->sites, map_pair(lock, method_at(trace, at))) != NO_ID)
            return method_at(trace, at);
    StackId own = search->owners->innermost[stack];
    StackId caller = search->owners->innermost[nodes[own].caller];
    return own == EMPTY_STACK ? NO_ID : method_at(trace, caller != EMPTY_STACK ? caller : own);
}

static bool stack_has(const Trace *trace, StackId stack, MethodId method)
{
    /* Its inner frames could be any. */
    bool has = trace_is_marker(trace, &trace->methods.items[method_at(trace, stack)],
                               MARKER_UNKNOWN_PLACE);
    for (; !has && stack != EMPTY_STACK; stack = trace->stacks.nodes.items[stack].caller)
        has = method_at(trace, stack) == method;
    return has;
}

/* No event says that a lock was released, but its owner leaves the method that took it. */
static void end_at_release(const OwnerSearch *search, Spell *holder)
{
    MethodId method = holder->taken_in;
    holder->to = MIN(holder->to, holder->from + search->longest_wait);
    for (size_t i = first_doing(search, holder); i < search->doings.count; i++) {
        const Spell *doing = &search->doings.items[i];
        if (doing->of != holder->what || doing->from >= holder->to)
            break;
        method = method != NO_ID ? method : guess_holding_method(search, holder->of, doing->what);
        if (!stack_has(search->owners->trace, doing->what, method))
            holder->to = MAX(doing->from, holder->from);
    }
}

static void add_time(OwnerSearch *search, const SampleCursor *contention, StackId owner, int64_t ns)
{
    const uint32_t key[] = {contention->label, contention->charged, owner};
    uint32_t *index = map_slot(&search->time_by_stacks, map_hash_bytes(key, sizeof key, 0));
    if (*index == NO_ID) {
        *index = (uint32_t)search->owners->times.count;
        ARRAY_PUSH(search->owners->times,
                   (OwnerTime){contention->label, contention->charged, owner, 0});
    }
    search->owners->times.items[*index].ms += (double)ns / NS_PER_MS;
}

static void follow_contention(OwnerSearch *search, const SampleCursor *contention, TimeRange waited)
{
    add_time(search, contention, EMPTY_STACK, waited.to - waited.from);
    for (size_t h = first_reaching(&search->holders, contention->label, waited.from);
         h < search->holders.count; h++) {
        const Spell *holder = &search->holders.items[h];
        if (holder->of != contention->label || holder->from >= waited.to)
            break;
        int64_t from = MAX(holder->from, waited.from);
        int64_t to = MIN(holder->to, waited.to);
        size_t first =
            MAX(first_doing(search, holder), first_reaching(&search->doings, holder->what, from));
        for (size_t d = first;
             holder->what != contention->thread && from < to && d < search->doings.count; d++) {
            const Spell *doing = &search->doings.items[d];
            if (doing->of != holder->what || doing->from >= to)
                break;
            if (!search->is_uneven || doing->from >= from + LONGEST_GAP)
                from = MAX(doing->from, from);
            add_time(search, contention, doing->what, MIN(doing->to, to) - from);
            from = MIN(doing->to, to);
        }
    }
}

LockOwners lock_owners_find(const Trace *trace, const Scope *scope)
{
    const Samples *contentions = &trace_events_measure(trace, MEASURE_LOCK)->samples;
    LockOwners owners = {trace, .innermost = user_code_innermost(trace)};
    OwnerSearch search = {.owners = &owners};
    find_holders(&search, contentions);
    find_doings(&search);
    for (size_t i = 0; i < search.holders.count; i++)
        end_at_release(&search, &search.holders.items[i]);
    FOR_EACH_SAMPLE (sample, contentions) {
        TimeRange waited = {sample.time, sample_end(&sample)};
        if (!scope)
            follow_contention(&search, &sample, waited);
        for (size_t i = scope ? time_ranges_first_reaching(&scope->ranges, waited.from) : 0;
             scope && scope->threads[sample.thread] && i < scope->ranges.count &&
             scope->ranges.items[i].from <= waited.to;
             i++)
            follow_contention(&search, &sample,
                              (TimeRange){MAX(waited.from, scope->ranges.items[i].from),
                                          MIN(waited.to, scope->ranges.items[i].to)});
    }
    owners.lack = !search.holders.count ? "only .NET 8 and later record who holds a lock"
                  : !trace->ranked->samples.count
                      ? "the trace has no samples; record with `clrlens collect`"
                      : NULL;
    free(search.holds);
    map_free(&search.sites);
    ARRAY_FREE(search.holders);
    ARRAY_FREE(search.doings);
    map_free(&search.time_by_stacks);
    return owners;
}

void lock_owners_free(LockOwners *owners)
{
    ARRAY_FREE(owners->times);
    free(owners->innermost);
}

static int by_falling_share(const void *a, const void *b)
{
    return COMPARE(((const OwnerPlace *)b)->share, ((const OwnerPlace *)a)->share);
}

static OwnerPlace *place_at(OwnerPlaces *places, Map *index_by_methods, MethodId method,
                            MethodId inside)
{
    uint32_t *index = map_slot(index_by_methods, map_pair(method, inside));
    if (*index == NO_ID) {
        *index = (uint32_t)places->count;
        ARRAY_PUSH(*places, (OwnerPlace){method, inside, 0});
    }
    return &places->items[*index];
}

OwnerPlaces lock_owners_places(const LockOwners *owners, NameId lock, const bool *waiters)
{
    const Trace *trace = owners->trace;
    OwnerPlaces places = {0};
    OwnerPlaces ends = {0};
    Map place_index = {0};
    Map end_index = {0};
    double waited = 0;
    for (size_t i = 0; i < owners->times.count; i++) {
        const OwnerTime *time = &owners->times.items[i];
        if ((lock != NO_ID && time->lock != lock) || (waiters && !waiters[time->waiter]))
            continue;
        if (time->owner == EMPTY_STACK) {
            waited += time->ms;
            continue;
        }
        MethodId leaf = method_at(trace, time->owner);
        MethodId own = user_code_method(trace, owners->innermost, time->owner);
        place_at(&places, &place_index, own == NO_ID ? leaf : own, NO_ID)->share += time->ms;
        if (own != NO_ID && own != leaf)
            place_at(&ends, &end_index, own, leaf)->share += time->ms;
    }
    for (size_t i = 0; i < ends.count; i++) {
        OwnerPlace *place = place_at(&places, &place_index, ends.items[i].method, NO_ID);
        if (2 * ends.items[i].share > place->share)
            place->inside = ends.items[i].inside;
    }
    places.count = waited >= SHORTEST_SAMPLED_MS ? places.count : 0;
    for (size_t i = 0; i < places.count; i++)
        places.items[i].share = fmin(places.items[i].share / waited, 1);
    if (places.count)
        qsort(places.items, places.count, sizeof *places.items, by_falling_share);
    ARRAY_FREE(ends);
    map_free(&place_index);
    map_free(&end_index);
    return places;
}
