#include "model/explain/work.h"

#include <math.h>

#include "model/core/number.h"
#include "model/core/stats.h"
#include "model/requests/latency.h"

#define NS_PER_SECOND 1e9

/* Fewer requests, or occurrences of an interval that nobody named, are not the program's work. */
enum { FEWEST_UNITS = 5 };

size_t run_slot_at(const Run *run, int64_t time)
{
    size_t slot = 0;
    while (slot + 1 < run->slot_count && time >= run->slot_starts[slot + 1])
        slot++;
    return run->first_slot + slot;
}

int64_t run_time_in_scope(const Run *run, int64_t from, int64_t to)
{
    return scope_time_between(&run->scope, MAX(from, run->window.from), MIN(to, run->window.to));
}

/* Where a trace does not state its sampler's period, the gaps on busy threads show it. */
static double find_ns_per_weight(const Trace *trace)
{
    enum { ENOUGH_GAPS = 4096 };
    const Measure *measure = trace->ranked;
    if (measure->event || measure->unit != UNIT_SAMPLE || measure->interval)
        return measure->event             ? 0
               : measure->unit == UNIT_MS ? NS_PER_MS
                                          : (double)measure->interval;
    if (!trace->has_times || measure->aggregated || measure->kind == MEASURE_UNSTATED)
        return 0;
    if (measure->kind == MEASURE_THREAD_TIME)
        return NS_PER_MS;
    double gaps[ENOUGH_GAPS];
    size_t count = 0;
    int64_t *last = xcalloc(trace->threads.count + 1, sizeof *last);
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        if (count < ENOUGH_GAPS && last[sample.thread] && sample.time > last[sample.thread] &&
            sample.weight > 0)
            gaps[count++] = ((double)sample.time - (double)last[sample.thread]) / sample.weight;
        last[sample.thread] = sample.time;
    }
    free(last);
    return count ? stats_quantile(stats_sort(gaps, count), 0.25) : 0;
}

static void free_run(Run *run)
{
    scope_free(&run->scope);
    requests_free(&run->requests);
    free(run->route_weights);
    free(run->candidates);
}

static bool has_work(const Run *run)
{
    const Trace *trace = run->input->trace;
    FOR_EACH_SAMPLE (sample, &trace->ranked->samples)
        if (!placement_is_apart(sample.placement) && scope_has_sample(&run->scope, &sample))
            return true;
    return trace->marks.count > 0;
}

/* Copies agree perfectly, and so would pass for replicates without noise. */
static void drop_copies_and_idle_runs(Runs *runs)
{
    if (runs->count == SIDE_COUNT)
        return;
    Map seen[SIDE_COUNT] = {0};
    bool works[SIDE_COUNT] = {0};
    for (size_t i = 0; i < runs->count; i++)
        works[runs->items[i].side] |= has_work(&runs->items[i]);
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        Run *run = &runs->items[i];
        const Trace *trace = run->input->trace;
        uint32_t *earlier = map_slot(&seen[run->side], trace_fingerprint(trace, trace->ranked));
        if (*earlier == NO_ID && (!works[run->side] || has_work(run)))
            runs->items[kept++] = *run;
        else
            free_run(run);
        *earlier = 0;
    }
    runs->count = kept;
    map_free(&seen[SIDE_BASE]);
    map_free(&seen[SIDE_SUBJECT]);
}

static bool all_runs(const Work *work, bool (*test)(const Run *run))
{
    for (size_t i = 0; i < work->runs.count; i++)
        if (!test(&work->runs.items[i]))
            return false;
    return true;
}

static bool has_times(const Run *run)
{
    const Trace *trace = run->input->trace;
    return trace->has_times && run->window.to > run->window.from &&
           (run->ns_per_weight > 0 || !trace->ranked->samples.count);
}

/* The runtime unloads its application domain only as the process ends. */
static bool is_whole_run(const Run *run)
{
    return scope_is_whole_run(&run->scope, run->input->trace) && !run->input->quality.truncated;
}

static bool has_enough_units(const Run *run)
{
    return run->requests.list.count >= FEWEST_UNITS;
}

static bool has_any_unit(const Run *run)
{
    return run->requests.list.count > 0;
}

static bool is_mostly_timed(const Run *run)
{
    size_t untimed = 0;
    for (size_t i = 0; i < run->requests.list.count; i++)
        untimed += run->requests.list.items[i].state == REQUEST_UNTIMED;
    return 10 * untimed <= run->requests.list.count;
}

static bool is_sequential(const Run *run)
{
    const Request *list = run->requests.list.items;
    for (size_t i = 1; i < run->requests.list.count; i++)
        if (list[i].start < list[i - 1].end)
            return false;
    return is_mostly_timed(run);
}

/* Events stop some time before the recording does, so the last requests only seem to stay open. */
static void end_with_the_last_event(Requests *requests)
{
    const int64_t longest_stop = 250 * (int64_t)NS_PER_MS;
    Request *list = requests->list.items;
    int64_t last = 0;
    for (size_t i = 0; i < requests->list.count; i++)
        last = MAX(last, list[i].state == REQUEST_FINISHED ? list[i].end : list[i].start);
    for (size_t i = 0; i < requests->list.count; i++)
        if (list[i].state == REQUEST_OPEN)
            list[i].end = MAX(last, list[i].end - longest_stop);
}

/* A NULL activity leaves the runs without any. */
static void find_units(Work *work, const char *activity)
{
    for (size_t i = 0; i < work->runs.count; i++) {
        Run *run = &work->runs.items[i];
        requests_free(&run->requests);
        run->requests =
            activity ? requests_find(run->input->trace, &run->scope, activity) : (Requests){0};
        end_with_the_last_event(&run->requests);
    }
}

static bool fills_most_of_the_time(const Run *run)
{
    int64_t reached = 0;
    int64_t covered = 0;
    for (size_t i = 0; i < run->requests.list.count; i++) {
        const Request *request = &run->requests.list.items[i];
        covered += MAX(request->end - MAX(request->start, reached), 0);
        reached = MAX(reached, request->end);
    }
    return has_enough_units(run) && covered > (run->window.to - run->window.from) / 2;
}

/* Such as a game's frames, or a worker's jobs. The first to start is the outermost. */
static const char *find_main_interval(Work *work)
{
    const Trace *trace = work->runs.items[0].input->trace;
    IdList names = requests_activities(trace);
    const char *found = NULL;
    for (size_t i = 0; i < names.count && !found; i++) {
        Slice name = names_slice(trace->names, names.items[i]);
        if (slice_starts(name, "System.") || slice_starts(name, "Microsoft"))
            continue;
        find_units(work, name.data);
        found = all_runs(work, fills_most_of_the_time) ? name.data : NULL;
    }
    ARRAY_FREE(names);
    return found;
}

/* Work between the occurrences of an interval is no part of them. */
static void narrow_to_units(Run *run)
{
    run->scope.ranges.count = 0;
    for (size_t i = 0; i < run->requests.list.count; i++) {
        const Request *unit = &run->requests.list.items[i];
        if (unit->state == REQUEST_FINISHED)
            ARRAY_PUSH(run->scope.ranges, (TimeRange){unit->start, unit->end});
    }
    if (!run->scope.ranges.count)
        ARRAY_PUSH(run->scope.ranges, (TimeRange){0, 0});
}

static WorkUnit choose_unit(Work *work)
{
    const Run *first = &work->runs.items[0];
    if (work->timing)
        return PER_OPERATION;
    if (!all_runs(work, has_times))
        return PER_SAMPLE;
    NameId named = first->scope.interval;
    work->interval = named ? trace_text(first->input->trace, named) : SERVED_REQUEST;
    find_units(work, work->interval);
    for (size_t i = 0; !named && i < work->runs.count; i++)
        work->serves[work->runs.items[i].side] |= has_enough_units(&work->runs.items[i]);
    if (all_runs(work, named ? has_any_unit : has_enough_units))
        return requests_are_served(&first->requests) ? PER_REQUEST : PER_INTERVAL;
    work->interval = named ? NULL : find_main_interval(work);
    if (work->interval)
        return PER_INTERVAL;
    find_units(work, NULL);
    return all_runs(work, is_whole_run) ? PER_RUN : PER_SECOND;
}

typedef struct {
    const char *name;
    double counts[SIDE_COUNT];
    bool ever_finishes;
    bool lasts[SIDE_COUNT]; /* on both sides, its requests are connections and no units of work */
} RouteCount;

static bool is_compared(const RouteCount *route)
{
    return route->counts[SIDE_BASE] > 0 && route->counts[SIDE_SUBJECT] > 0 &&
           route->ever_finishes && !(route->lasts[SIDE_BASE] && route->lasts[SIDE_SUBJECT]);
}

static uint64_t route_key(const Run *run, size_t route)
{
    Slice name = slice_of(run->requests.routes.items[route]);
    return map_hash_bytes(name.data, name.len, 0);
}

/* More requests to a slow route raise the mean though nothing got slower. So the baseline's routes
 * are weighted to the other side's mix, unless the sides share too few of them. */
static void weigh_routes(Work *work)
{
    ARRAY(RouteCount) routes = {0};
    Map by_name = {0};
    for (const Run *run = work->runs.items; run < ARRAY_END(work->runs); run++) {
        bool *lasts = requests_new_lasting_flags(&run->requests);
        for (size_t i = 0; i < run->requests.list.count; i++) {
            const Request *request = &run->requests.list.items[i];
            uint32_t *id = map_slot(&by_name, route_key(run, request->route));
            if (*id >= routes.count) {
                *id = (uint32_t)routes.count;
                ARRAY_PUSH(routes,
                           (RouteCount){.name = run->requests.routes.items[request->route]});
            }
            routes.items[*id].counts[run->side]++;
            routes.items[*id].ever_finishes |= request->state != REQUEST_OPEN;
            routes.items[*id].lasts[run->side] |= lasts[request->route];
            work->sides[run->side].count++;
        }
        free(lasts);
    }
    double shared[SIDE_COUNT] = {0};
    double most_alone = FEWEST_UNITS - 1;
    for (size_t i = 0; i < routes.count; i++) {
        const RouteCount *route = &routes.items[i];
        double count = route->counts[SIDE_BASE] + route->counts[SIDE_SUBJECT];
        for (int side = 0; side < SIDE_COUNT; side++)
            shared[side] += is_compared(route) ? route->counts[side] : 0;
        if (!(route->counts[SIDE_BASE] > 0 && route->counts[SIDE_SUBJECT] > 0) &&
            route->ever_finishes && count > most_alone) {
            most_alone = count;
            work->lone_route = route->name;
        }
    }
    bool weighs = 2 * shared[SIDE_BASE] > work->sides[SIDE_BASE].count &&
                  2 * shared[SIDE_SUBJECT] > work->sides[SIDE_SUBJECT].count;
    work->lone_route = weighs ? work->lone_route : NULL;
    for (Run *run = work->runs.items; run < ARRAY_END(work->runs); run++) {
        run->route_weights = xcalloc(run->requests.routes.count, sizeof(double));
        for (size_t i = 0; i < run->requests.routes.count; i++) {
            uint32_t id = map_get(&by_name, route_key(run, i));
            run->route_weights[i] = !weighs;
            if (!weighs || id >= routes.count || !is_compared(&routes.items[id]))
                continue;
            const double *counts = routes.items[id].counts;
            double shift = counts[SIDE_SUBJECT] / shared[SIDE_SUBJECT] /
                           (counts[SIDE_BASE] / shared[SIDE_BASE]);
            run->route_weights[i] = run->side == SIDE_BASE ? shift : 1;
            if (fmax(counts[SIDE_BASE], counts[SIDE_SUBJECT]) >= SLOTS)
                work->mix_shift = fmax(work->mix_shift, fmax(shift, 1 / shift));
        }
    }
    map_free(&by_name);
    ARRAY_FREE(routes);
}

/* Stretches have equal numbers of requests, or else equal times. A whole run has phases, which are
 * no noise, so it is not cut. */
static void cut_into_slots(Work *work, Run *run, size_t nth_of_side)
{
    SideWork *side = &work->sides[run->side];
    size_t requests = run->requests.list.count;
    run->first_slot = nth_of_side % SLOTS;
    run->slot_count = side->runs > 1             ? 1
                      : requests >= FEWEST_UNITS ? MIN(requests, (size_t)SLOTS)
                      : work->unit == PER_SECOND ? SLOTS
                                                 : 1;
    side->slot_count = MAX(side->slot_count, run->first_slot + run->slot_count);
    int64_t step = (run->window.to - run->window.from) / SLOTS;
    for (size_t i = 0; i < run->slot_count; i++)
        run->slot_starts[i] = requests
                                  ? run->requests.list.items[i * requests / run->slot_count].start
                                  : run->window.from + (int64_t)i * step;
}

static void add_units(SideWork *side, size_t slot, double units, double time)
{
    side->units += units;
    side->slot_units[slot] += units;
    side->time += time;
    side->slot_times[slot] += time;
}

static void count_requests(Work *work, const Run *run)
{
    SideWork *side = &work->sides[run->side];
    IdList chosen = {0};
    for (uint32_t i = 0; i < run->requests.list.count; i++) {
        const Request *request = &run->requests.list.items[i];
        double weight = work->overlaps || request->state == REQUEST_FINISHED
                            ? run_request_weight(run, request)
                            : 0;
        add_units(side, run_slot_at(run, request->start), weight,
                  work->is_timed ? weight * (double)request_length(request) : 0);
        if (weight > 0)
            ARRAY_PUSH(chosen, i);
    }
    Latency latency = latency_of(&run->requests, &chosen);
    side->p50 += work->is_timed ? latency.p50.ns / (double)side->runs : NAN;
    side->p99 += work->is_timed ? latency.p99.ns / (double)side->runs : NAN;
    ARRAY_FREE(chosen);
}

/* Operations and samples are counted with the costs. */
static void count_units(Work *work, const Run *run)
{
    SideWork *side = &work->sides[run->side];
    side->seconds += (double)(run->window.to - run->window.from) / NS_PER_SECOND;
    if (run->requests.list.count) {
        count_requests(work, run);
        return;
    }
    side->p50 = side->p99 = NAN;
    if (work->unit == PER_RUN)
        add_units(side, run->first_slot, 1, (double)run->input->trace->duration);
    for (size_t i = 0; work->unit == PER_SECOND && i < run->slot_count; i++) {
        int64_t end = i + 1 < run->slot_count ? run->slot_starts[i + 1] : run->window.to;
        add_units(side, run->first_slot + i,
                  (double)run_time_in_scope(run, run->slot_starts[i], end) / NS_PER_SECOND, 0);
    }
}

Work work_measure(Runs runs, const BenchJudgement *timing)
{
    drop_copies_and_idle_runs(&runs);
    Work work = {runs, .timing = timing, .mix_shift = 1};
    for (Run *run = runs.items; run < ARRAY_END(runs); run++) {
        const Trace *trace = run->input->trace;
        run->window = scope_watched_window(&run->scope, trace);
        run->ns_per_weight = find_ns_per_weight(trace);
        work.sides[run->side].runs++;
    }
    work.is_replicated = work.sides[SIDE_BASE].runs > 1 && work.sides[SIDE_SUBJECT].runs > 1;
    work.unit = choose_unit(&work);
    work.overlaps = work.unit == PER_REQUEST || !all_runs(&work, is_sequential);
    work.is_timed = work_has_unit(&work) && all_runs(&work, is_mostly_timed);
    weigh_routes(&work);
    size_t seen[SIDE_COUNT] = {0};
    for (Run *run = runs.items; run < ARRAY_END(runs); run++) {
        if (work.unit == PER_INTERVAL && !work.overlaps && !run->scope.interval)
            narrow_to_units(run);
        cut_into_slots(&work, run, seen[run->side]++);
        count_units(&work, run);
    }
    return work;
}

void work_free(Work *work)
{
    for (size_t i = 0; i < work->runs.count; i++)
        free_run(&work->runs.items[i]);
    ARRAY_FREE(work->runs);
}
