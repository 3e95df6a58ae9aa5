#include "model/requests/accounts.h"

#include <math.h>

#include "model/core/sort.h"

/* The times of one request that have a part already, as ranges without their `to`. */
typedef struct {
    const Trace *trace;
    const Request *request;
    TimeRanges taken, fresh;
} RequestSweep;

static int by_from(const void *a, const void *b)
{
    return COMPARE(((const TimeRange *)a)->from, ((const TimeRange *)b)->from);
}

static int64_t unpaused(const RequestSweep *sweep, int64_t from, int64_t to)
{
    return to - from - gc_paused_between(&sweep->trace->gc, sweep->request->process, from, to);
}

static int64_t take_free_time(RequestSweep *sweep, int64_t from, int64_t to)
{
    int64_t sum = 0;
    for (size_t i = time_ranges_first_reaching(&sweep->taken, from); from < to; i++) {
        TimeRange next = i < sweep->taken.count ? sweep->taken.items[i] : (TimeRange){to, to};
        int64_t end = MIN(next.from, to);
        if (from < end) {
            sum += unpaused(sweep, from, end);
            ARRAY_PUSH(sweep->fresh, (TimeRange){from, end});
        }
        from = MAX(from, next.to);
    }
    return sum;
}

static void end_part(RequestSweep *sweep)
{
    for (size_t i = 0; i < sweep->fresh.count; i++)
        ARRAY_PUSH(sweep->taken, sweep->fresh.items[i]);
    if (sweep->fresh.count && sweep->taken.count > 1)
        qsort(sweep->taken.items, sweep->taken.count, sizeof(TimeRange), by_from);
    sweep->fresh.count = 0;
}

static void charge(RequestSweep *sweep, Delay *delays, size_t count)
{
    sweep->taken.count = 0;
    int64_t reached = sweep->request->start;
    for (size_t i = 0; i < count; i++) {
        Delay *delay = &delays[i];
        if (delay->part == PART_CPU) {
            delay->charged *= take_free_time(sweep, delay->from, delay->from + 1);
        } else {
            delay->charged = take_free_time(sweep, MAX(delay->from, reached),
                                            MIN(delay->to, sweep->request->end));
            reached = MAX(reached, delay->to);
            if (delay->is_sampled)
                delay->beyond = unpaused(sweep, delay->from, delay->to) - delay->charged;
        }
        if (i + 1 == count || delays[i + 1].part != delay->part) {
            end_part(sweep);
            reached = sweep->request->start;
        }
    }
}

Accounts accounts_new(const Owners *owners)
{
    const Requests *requests = owners->requests;
    Accounts accounts = {requests, .first_delay = xcalloc(requests->list.count + 1, sizeof(size_t)),
                         .paused = xcalloc(requests->list.count, sizeof(int64_t))};
    accounts.delays = delays_find(owners, accounts.recorded);
    RequestSweep sweep = {.trace = requests->trace};
    for (size_t i = 0, end = 0; i < requests->list.count && work_is_kept(i, requests->list.count);
         i++) {
        size_t first = end;
        while (end < accounts.delays.count && accounts.delays.items[end].request == i)
            end++;
        accounts.first_delay[i + 1] = end;
        sweep.request = &requests->list.items[i];
        accounts.paused[i] = request_length(sweep.request) -
                             unpaused(&sweep, sweep.request->start, sweep.request->end);
        if (end > first)
            charge(&sweep, &accounts.delays.items[first], end - first);
    }
    ARRAY_FREE(sweep.taken);
    ARRAY_FREE(sweep.fresh);
    return accounts;
}

void accounts_free(Accounts *accounts)
{
    ARRAY_FREE(accounts->delays);
    free(accounts->first_delay);
    free(accounts->paused);
}

Account accounts_sum(const Accounts *accounts, const uint32_t *chosen, size_t count)
{
    const Requests *requests = accounts->requests;
    Account sum = {0};
    double beyond = 0;
    for (size_t i = 0; i < count && work_is_kept(i, count); i++) {
        const Request *request = &requests->list.items[chosen[i]];
        sum.total += (double)request_length(request);
        sum.ns[PART_GC] += (double)accounts->paused[chosen[i]];
        for (size_t at = accounts->first_delay[chosen[i]];
             at < accounts->first_delay[chosen[i] + 1]; at++) {
            sum.ns[accounts->delays.items[at].part] += (double)accounts->delays.items[at].charged;
            beyond += (double)accounts->delays.items[at].beyond;
        }
    }
    double left = sum.total;
    for (size_t part = 0; part < PART_OTHER; part++) {
        sum.ns[part] = accounts->recorded[part] ? MIN(sum.ns[part], left) : NAN;
        left -= accounts->recorded[part] ? sum.ns[part] : 0;
    }
    /* Short waits that the sampler missed have given their time to those that it saw. */
    beyond = MIN(beyond, left);
    sum.ns[PART_WAIT] += beyond;
    sum.ns[PART_OTHER] = left - beyond;
    return sum;
}

static int by_falling_time(const void *left, const void *right)
{
    const SiteTime *a = left;
    const SiteTime *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->site, b->site);
}

SiteTimes accounts_by_site(const Accounts *accounts, const uint32_t *chosen, size_t count,
                           TimePart part)
{
    SiteTimes sites = {0};
    ARRAY(int64_t) longest = {0};
    Map index_by_site = {0};
    for (size_t i = 0; i < count && work_is_kept(i, count); i++) {
        for (size_t at = accounts->first_delay[chosen[i]];
             at < accounts->first_delay[chosen[i] + 1]; at++) {
            const Delay *delay = &accounts->delays.items[at];
            if (delay->part != part || !delay->charged)
                continue;
            uint32_t *index = map_slot(&index_by_site, delay->site);
            if (*index >= sites.count) {
                *index = (uint32_t)sites.count;
                ARRAY_PUSH(sites, (SiteTime){.site = delay->site});
                ARRAY_PUSH(longest, 0);
            }
            SiteTime *site = &sites.items[*index];
            site->requests += !site->count++ || site->last_request != chosen[i];
            site->last_request = chosen[i];
            site->ns += (double)(delay->charged + delay->beyond);
            site->label = delay->charged > longest.items[*index] ? delay->label : site->label;
            longest.items[*index] = MAX(longest.items[*index], delay->charged);
        }
    }
    if (sites.count)
        qsort(sites.items, sites.count, sizeof *sites.items, by_falling_time);
    ARRAY_FREE(longest);
    map_free(&index_by_site);
    return sites;
}
