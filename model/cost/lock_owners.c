#include "model/cost/lock_owners.h"

#include <math.h>

#include "model/core/number.h"
#include "model/core/sort.h"
#include "model/trace/user_code.h"

/* On a busy machine, the runtime's sampler can be this late. */
enum { LONGEST_GAP = 50 * NS_PER_MS };

/* Something that a thread, or a lock, did from one time to another. */
typedef struct {
    uint32_t of;
    uint32_t what; /* a thread's stack, or a lock's owner */
    int64_t from, to;
} Spell;

typedef ARRAY(Spell) Spells;

typedef struct {
    LockOwners *owners;
    Spells holders, doings;
    Map time_by_stacks;
} OwnerSearch;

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
 * that the waiter has it at its end. Returns a flag for each thread that held one. */
static bool *find_holders(OwnerSearch *search, const Samples *contentions)
{
    bool *holds = xcalloc(search->owners->trace->threads.count, sizeof *holds);
    FOR_EACH_SAMPLE (sample, contentions) {
        if (sample.detail == NO_ID)
            continue;
        ARRAY_PUSH(search->holders, (Spell){sample.label, sample.detail, sample.time, TIME_NEVER});
        ARRAY_PUSH(search->holders,
                   (Spell){sample.label, sample.thread, sample_end(&sample), TIME_NEVER});
        holds[sample.detail] = holds[sample.thread] = true;
    }
    put_in_order(&search->holders);
    return holds;
}

/* The runtime's sampler comes at uneven times, so its sample lasts until the thread's next. A
 * sample of CPU time lasts one interval. A recorded wait is exact, and its stack is the whole one.
 */
static void find_doings(OwnerSearch *search, const bool *holds)
{
    const Trace *trace = search->owners->trace;
    const Measure *sampled = trace->ranked;
    search->owners->sees_blocked = sampled->kind == MEASURE_THREAD_TIME && sampled->samples.count;
    int64_t interval = sampled->interval > 0 ? sampled->interval : NS_PER_MS;
    if (sampled->kind == MEASURE_CPU || sampled->kind == MEASURE_THREAD_TIME)
        FOR_EACH_SAMPLE (sample, &sampled->samples)
            if (holds[sample.thread])
                ARRAY_PUSH(search->doings,
                           (Spell){sample.thread, sample.charged, sample.time,
                                   search->owners->sees_blocked ? sample.time + LONGEST_GAP
                                                                : sample.time + interval});
    const Samples *blocked = &trace_events_measure(trace, MEASURE_BLOCKED)->samples;
    FOR_EACH_SAMPLE (sample, blocked) {
        int64_t half = (sample_end(&sample) - sample.time) / 2;
        if (holds[sample.thread])
            ARRAY_PUSH(search->doings, (Spell){sample.thread, sample.stack, sample.time - half,
                                               sample.time + half});
    }
    const MeasureKind exact[] = {MEASURE_WAIT, MEASURE_LOCK};
    for (size_t i = 0; !search->owners->sees_blocked && !blocked->count && i < COUNT_OF(exact); i++)
        FOR_EACH_SAMPLE (sample, &trace_events_measure(trace, exact[i])->samples)
            if (holds[sample.thread])
                ARRAY_PUSH(search->doings,
                           (Spell){sample.thread, sample.stack, sample.time, sample_end(&sample)});
    put_in_order(&search->doings);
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
        /* The waiter is the last one that is known to have had it: it has passed to another. */
        for (size_t d = first_reaching(&search->doings, holder->what, from);
             holder->what != contention->thread && d < search->doings.count; d++) {
            const Spell *doing = &search->doings.items[d];
            if (doing->of != holder->what || doing->from >= to)
                break;
            /* What it did before it had the lock is replaced by the first that it does with it. */
            if (doing->from < holder->from && search->owners->sees_blocked)
                continue;
            add_time(search, contention, doing->what,
                     MIN(doing->to, to) -
                         (search->owners->sees_blocked && doing->from < from + LONGEST_GAP
                              ? from
                              : MAX(doing->from, from)));
            from = MIN(doing->to, to);
        }
    }
}

LockOwners lock_owners_find(const Trace *trace, const Scope *scope)
{
    const Samples *contentions = &trace_events_measure(trace, MEASURE_LOCK)->samples;
    LockOwners owners = {trace, .innermost = user_code_innermost(trace)};
    OwnerSearch search = {.owners = &owners};
    bool *holds = find_holders(&search, contentions);
    find_doings(&search, holds);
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
    free(holds);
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
        MethodId leaf =
            trace->versions.items[trace->stacks.nodes.items[time->owner].version].method;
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
    places.count = waited > 0 ? places.count : 0;
    for (size_t i = 0; i < places.count; i++)
        places.items[i].share = fmin(places.items[i].share / waited, 1);
    if (places.count)
        qsort(places.items, places.count, sizeof *places.items, by_falling_share);
    ARRAY_FREE(ends);
    map_free(&place_index);
    map_free(&end_index);
    return places;
}
