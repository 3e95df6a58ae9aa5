/* Rules on time in which threads stood still. */
#include <math.h>
#include <string.h>

#include "model/cost/lock_owners.h"
#include "model/findings/rules.h"
#include "model/requests/blocking.h"
#include "model/runtime/topics.h"

static const char *describe_owner(Examination *exam, const LockOwners *owners, const SiteCost *site)
{
    OwnerPlaces places = lock_owners_places(owners, site->label, NULL);
    const char *text = NULL;
    if (places.count && places.items[0].share >= 0.25) {
        const OwnerPlace *place = &places.items[0];
        text = arena_printf(exam->arena, "For %s of that time, the lock is held in %s%s%s.",
                            show_share(place->share).text,
                            sites_short_name(&exam->sites, place->method, exam->arena),
                            place->inside == NO_ID ? "" : ", mostly in ",
                            place->inside == NO_ID
                                ? ""
                                : sites_short_name(&exam->sites, place->inside, exam->arena));
    }
    ARRAY_FREE(places);
    return text;
}

void rules_contended_lock(Examination *exam)
{
    double all = 0;
    SiteCosts sites = rule_sites(exam, MEASURE_LOCK, NULL, &all);
    LockOwners owners = {0};
    for (size_t i = 0; i < sites.count; i++) {
        const SiteCost *site = &sites.items[i];
        double cost = site->weight * NS_PER_MS;
        /* Work under a lock and the waits for it are one fault, which neither may show alone. */
        double work = 2 * cost >= exam->diagnosis->elapsed
                          ? cpu_uses_time(&exam->cpu, USE_WORK, site->center)
                          : 0;
        if (!rule_is_notable(exam, cost + work))
            break;
        if (!owners.trace)
            owners = lock_owners_find(exam->trace, exam->scope);
        /* A thread spins before it waits, partly in the runtime's native code. */
        double native = rule_runtime_time(exam, site->center, INFINITY);
        double spinning = native + cpu_uses_time(&exam->cpu, USE_SPINNING, site->center);
        bool spins = 4 * spinning >= cost;
        rule_take_runtime_time(exam, site->center, spins ? native : 0);
        TraceFinding *finding = rule_report(
            exam,
            (FindingSite){site->method, .measure = trace_events_measure(exam->trace, MEASURE_LOCK)},
            cost + (spins ? spinning : 0), "waits for a lock, %s",
            show_counted(site->count, "time").text);
        finding->detail = describe_owner(exam, &owners, site);
        if (spins)
            finding->basis =
                arena_printf(exam->arena, "The cost includes %s of CPU time in spinning.",
                             show_duration(spinning).text);
    }
    if (owners.trace)
        lock_owners_free(&owners);
    ARRAY_FREE(sites);
}

static const char *describe_starvation(Examination *exam)
{
    const Starvation *starvation = &exam->starvation;
    return !starvation->shortages.count
               ? NULL
               : arena_printf(exam->arena, "The thread pool was starved for %s, and grew to %s.",
                              show_duration((double)starvation->time).text,
                              show_counted(starvation->most_threads, "thread").text);
}

static bool blocks_the_pool(const SampleCursor *wait)
{
    return wait->detail != 0;
}

static bool waits_for_a_task(const Examination *exam, const SiteCost *site)
{
    return strcmp(trace_text(exam->trace, site->label), "Task.Wait") == 0;
}

static void report_pool_waits(Examination *exam, bool for_tasks)
{
    double all = 0;
    SiteCosts sites = rule_sites(exam, MEASURE_WAIT, blocks_the_pool, &all);
    for (size_t i = 0; i < sites.count && rule_is_notable(exam, sites.items[i].weight * NS_PER_MS);
         i++) {
        const SiteCost *site = &sites.items[i];
        if (waits_for_a_task(exam, site) != for_tasks)
            continue;
        const char *starved = describe_starvation(exam);
        rule_report(
            exam,
            (FindingSite){site->method, .measure = trace_events_measure(exam->trace, MEASURE_WAIT)},
            site->weight * NS_PER_MS, "%s the thread pool %s %s, %s",
            starved ? "starves" : "blocks", for_tasks ? "with" : "in",
            for_tasks     ? ".Result or .Wait()"
            : site->label ? trace_text(exam->trace, site->label)
                          : "a wait",
            show_counted(site->count, "time").text)
            ->detail = starved;
    }
    ARRAY_FREE(sites);
}

void rules_sync_over_async(Examination *exam)
{
    report_pool_waits(exam, true);
}

/* Whether the name of one of the stack's frames starts so. */
static bool is_below(const Trace *trace, StackId stack, const char *start)
{
    for (; stack; stack = trace->stacks.nodes.items[stack].caller) {
        const Method *method = trace_method_of(trace, trace->stacks.nodes.items[stack].version);
        if (slice_starts(names_slice(trace->names, method->name), start))
            return true;
    }
    return false;
}

/* Of a wait for another thread. Any other may be the rest of a thread that has nothing to do. */
static bool should_end_soon(const Examination *exam, StackId stack)
{
    const StackFacts *facts = &exam->sites.stacks[stack];
    return facts->on_pool && facts->in_reported_wait &&
           (is_below(exam->trace, stack, "Microsoft.AspNetCore.Server.") ||
            is_below(exam->trace, stack, "System.Threading.Tasks.Task.SpinThenBlockingWait"));
}

/* Before .NET 10, `lock` leaves no frame of its own, unlike every other way to wait. */
static bool waits_for_lock(const Examination *exam, StackId stack)
{
    const Trace *trace = exam->trace;
    const StackFacts *facts = &exam->sites.stacks[stack];
    return facts->in_lock_wait ||
           (trace->versions.items[trace->stacks.nodes.items[stack].version].method == facts->mine &&
            topics_runtime_is_older(trace, 10));
}

static bool is_stuck(const Examination *exam, StackId stack)
{
    return exam->standstill.endless[stack] > 0 &&
           (waits_for_lock(exam, stack) || should_end_soon(exam, stack));
}

/* A thread of one's own that hardly runs is idle by design. So is one that sleeps, unless the
 * program runs to an end, which the sleep then delays. */
static bool holds_up_work(const Examination *exam, const SampleCursor *sample, NameId leaf,
                          bool is_whole_run)
{
    const WorkAndWaits *cpu = &exam->cpu.profile.by_thread[sample->thread];
    const StackFacts *facts = &exam->sites.stacks[sample->stack];
    if (facts->in_reported_wait)
        return !is_stuck(exam, sample->stack) &&
               (facts->in_lock_wait || should_end_soon(exam, sample->stack));
    return facts->on_pool || (!exam->diagnosis->is_idle &&
                              (is_whole_run || !slice_starts(names_slice(exam->trace->names, leaf),
                                                             "System.Threading.")) &&
                              4 * cpu->work >= exam->cpu.profile.total_work &&
                              50 * cpu->work * exam->cpu.ns_per_weight >= exam->diagnosis->elapsed);
}

/* The account of threads has no sampled waits until they are known not to be idling. */
static void add_to_time(Diagnosis *diagnosis, TimePart part, double ns)
{
    Account *time = &diagnosis->time;
    for (size_t i = 0; i < diagnosis->findings.count; i++)
        diagnosis->findings.items[i].share *= time->total / (time->total + ns);
    if (part != PART_OTHER)
        time->ns[part] = fmax(time->ns[part], 0) + ns;
    time->total += ns;
}

static const char *name_blocking_call(Examination *exam, MethodId callee)
{
    if (callee == NO_ID)
        return "";
    const char *name = sites_short_name(&exam->sites, callee, exam->arena);
    /* Inlining can leave only a helper of .Result or .Wait(), whose name nobody knows. */
    Slice called = slice_of(name);
    bool is_of_task = slice_starts(called, "TaskAwaiter") ||
                      slice_starts(called, "Task.Internal") || slice_starts(called, "Task<");
    return is_of_task ? " on a task" : arena_printf(exam->arena, " in %s", name);
}

/* Sleeps and synchronous I/O leave no event, so they come from sampled stacks. */
void rules_blocked_thread(Examination *exam)
{
    report_pool_waits(exam, false);
    const Measure *blocked = trace_events_measure(exam->trace, MEASURE_BLOCKED);
    if (!blocked->samples.count)
        return;
    const Trace *trace = exam->trace;
    double *by_stack = xcalloc(trace->stacks.nodes.count, sizeof *by_stack);
    bool is_whole_run = scope_is_whole_run(exam->scope, trace);
    bool *is_reported = blocking_new_reported_flags(trace);
    FOR_EACH_SAMPLE (sample, &blocked->samples) {
        BlockedSpan blocking;
        if (!is_reported[sample.index] && scope_has_sample(exam->scope, &sample) &&
            blocking_of_sample(trace, exam->sites.stacks, blocked, &sample, &blocking) &&
            exam->sites.stacks[sample.stack].mine != NO_ID &&
            holds_up_work(exam, &sample, blocking.label, is_whole_run))
            by_stack[sample.stack] +=
                (double)(blocking.to - blocking.from -
                         gc_paused_between(&trace->gc, trace->threads.items[sample.thread].process,
                                           blocking.from, blocking.to));
    }
    free(is_reported);
    for (StackId stack = 0; stack < trace->stacks.nodes.count; stack++)
        by_stack[stack] = fmax(by_stack[stack], exam->standstill.blocked[stack]);
    SiteCosts sites = sites_of_stacks(&exam->sites, by_stack);
    for (size_t i = 0; i < sites.count && rule_is_notable(exam, sites.items[i].weight); i++) {
        const SiteCost *site = &sites.items[i];
        if (!exam->diagnosis->of_requests)
            add_to_time(exam->diagnosis, PART_WAIT, site->weight);
        TraceFinding *finding =
            rule_report(exam, (FindingSite){site->method, .measure = blocked}, site->weight,
                        "blocks its thread%s",
                        name_blocking_call(exam, sites_main_callee(&exam->sites, by_stack, site)));
        finding->detail = describe_starvation(exam);
        if (!finding->detail)
            finding->detail = arena_printf(
                exam->arena, "On average, %.2f threads were blocked there at any moment.",
                site->weight / exam->diagnosis->elapsed);
        if (!exam->served.count)
            finding->remedy = "Shorten or remove the wait, or do other work meanwhile.";
        finding->evidence = (EvidenceQuery){"cost", {{"waits", ""}, {"callees", finding->name}}};
    }
    ARRAY_FREE(sites);
    free(by_stack);
}

typedef enum { STAYS_FOR_LOCK, STAYS_IN_WAIT, STAYS_OUTSIDE, STAY_KINDS } StayKind;

/* STAY_KINDS for a sample of the runtime's sampler that an event has, or that holds up no work. */
static StayKind stay_of(const Examination *exam, const SampleCursor *sample)
{
    const StackFacts *facts = &exam->sites.stacks[sample->stack];
    if (!placement_is_apart(sample->placement) || facts->mine == NO_ID)
        return STAY_KINDS;
    MeasureKind events = facts->in_lock_wait ? MEASURE_LOCK : MEASURE_WAIT;
    if (facts->in_reported_wait && trace_events_measure(exam->trace, events)->samples.count)
        return STAY_KINDS;
    return facts->in_lock_wait                                              ? STAYS_FOR_LOCK
           : !facts->on_pool                                                ? STAY_KINDS
           : sample->placement == PLACED_IN_WAIT || facts->in_reported_wait ? STAYS_IN_WAIT
                                                                            : STAYS_OUTSIDE;
}

/* In ns. A thread that stays in one place all the time may be a consumer with nothing to do. */
static void add_up_stays(const Examination *exam, double *by_stack[STAY_KINDS])
{
    Map samples_by_place = {0};
    FOR_EACH_SAMPLE (sample, &exam->trace->ranked->samples) {
        StayKind kind = stay_of(exam, &sample);
        if (kind == STAY_KINDS || !scope_has_sample(exam->scope, &sample))
            continue;
        uint32_t *count = map_slot(&samples_by_place, map_pair(sample.thread, sample.stack));
        *count = *count == NO_ID ? 1 : *count + 1;
        by_stack[kind][sample.stack] += sample.weight * exam->cpu.ns_per_weight;
    }
    for (size_t i = 0; i < samples_by_place.capacity; i++) {
        const MapSlot *place = &samples_by_place.slots[i];
        StackId stack = (StackId)place->key;
        double time = place->id * exam->cpu.ns_per_weight;
        if (!place->used || time < 0.9 * exam->diagnosis->elapsed || should_end_soon(exam, stack))
            continue;
        for (StayKind kind = STAYS_IN_WAIT; kind < STAY_KINDS; kind++)
            by_stack[kind][stack] = fmax(by_stack[kind][stack] - time, 0);
    }
    map_free(&samples_by_place);
}

static void report_stays(Examination *exam, StayKind kind, const double *by_stack)
{
    SiteCosts sites = sites_of_stacks(&exam->sites, by_stack);
    for (size_t i = 0; i < sites.count && rule_is_notable(exam, sites.items[i].weight); i++) {
        const SiteCost *site = &sites.items[i];
        if (!exam->diagnosis->of_requests)
            add_to_time(exam->diagnosis,
                        kind == STAYS_FOR_LOCK  ? PART_LOCK
                        : kind == STAYS_IN_WAIT ? PART_WAIT
                                                : PART_OTHER,
                        site->weight);
        const char *call =
            name_blocking_call(exam, sites_main_callee(&exam->sites, by_stack, site));
        TraceFinding *finding =
            rule_report(exam, (FindingSite){site->method, exam->trace->ranked, HOT_BY_WAITS},
                        site->weight, "%s%s",
                        kind == STAYS_FOR_LOCK  ? "waits for a lock"
                        : kind == STAYS_IN_WAIT ? "blocks a pool thread"
                                                : "blocks or runs native code",
                        kind == STAYS_FOR_LOCK ? "" : call);
        finding->detail =
            arena_printf(exam->arena, "On average, %.2f threads were there at any moment.",
                         site->weight / exam->diagnosis->elapsed);
        finding->evidence = (EvidenceQuery){"cost", {{"waits", ""}, {"callees", finding->name}}};
        if (kind == STAYS_FOR_LOCK) {
            finding->cause = "lock";
            finding->remedy = SHORTEN_THE_LOCK;
        } else if (kind == STAYS_OUTSIDE) {
            finding->cause = "unknown";
            finding->remedy = "To tell which of the two it is, record with `clrlens collect`.";
        }
    }
    ARRAY_FREE(sites);
}

/* The runtime's sampler is right about the stacks of threads that stand still. */
void rules_sampled_waits(Examination *exam)
{
    const Measure *measure = exam->trace->ranked;
    if (measure->kind != MEASURE_THREAD_TIME || measure->aggregated ||
        isnan(exam->cpu.ns_per_weight))
        return;
    double *by_stack[STAY_KINDS];
    for (StayKind kind = 0; kind < STAY_KINDS; kind++)
        by_stack[kind] = xcalloc(exam->trace->stacks.nodes.count, sizeof(double));
    add_up_stays(exam, by_stack);
    for (StayKind kind = 0; kind < STAY_KINDS; kind++) {
        report_stays(exam, kind, by_stack[kind]);
        free(by_stack[kind]);
    }
}

/* A continuation often runs in the call that completed its task. */
static const char *what_was_awaited(Examination *exam, const SiteCost *site)
{
    static const struct {
        const char *caller, *words;
    } sources[] = {{"System.Threading.TimerQueue", "a timer, as in Task.Delay,"},
                   {"System.Net.Sockets.", "a socket"}};
    const Trace *trace = exam->trace;
    double by_source[COUNT_OF(sources)] = {0};
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        double awaited = exam->standstill.awaited[stack];
        if (awaited <= 0 ||
            sites_center_of(&exam->sites, sites_method_at(&exam->sites, stack)) != site->center)
            continue;
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            if (is_below(trace, stack, sources[i].caller) &&
                2 * (by_source[i] += awaited) > site->weight)
                return sources[i].words;
    }
    return "a task";
}

void rules_idle_awaits(Examination *exam)
{
    if (!exam->trace->own_sampler)
        return;
    SiteCosts sites = sites_of_stacks(&exam->sites, exam->standstill.awaited);
    for (size_t i = 0; i < sites.count && rule_is_notable(exam, sites.items[i].weight); i++) {
        const SiteCost *site = &sites.items[i];
        add_to_time(exam->diagnosis, PART_AWAIT, site->weight);
        TraceFinding *finding =
            rule_report(exam, (FindingSite){.method = site->method}, site->weight,
                        "awaits %s while no thread runs", what_was_awaited(exam, site));
        finding->detail = arena_printf(exam->arena, "That is %s of the run.",
                                       show_share(site->weight / exam->diagnosis->elapsed).text);
        finding->evidence =
            standstill_is_async_entry(exam->trace, site->method)
                ? (EvidenceQuery){"cost", {{"waits", ""}, {"callees", finding->name}}}
                : (EvidenceQuery){"cost", {{"callers", finding->name}}};
    }
    ARRAY_FREE(sites);
}

static void report_stuck(Examination *exam, const double *by_stack, bool for_lock)
{
    const Measure *blocked = trace_events_measure(exam->trace, MEASURE_BLOCKED);
    SiteCosts sites = sites_of_stacks(&exam->sites, by_stack);
    for (const SiteCost *site = sites.items; site < ARRAY_END(sites); site++) {
        if (!exam->diagnosis->of_requests)
            add_to_time(exam->diagnosis, for_lock ? PART_LOCK : PART_WAIT, site->weight);
        TraceFinding *finding = rule_report(
            exam, (FindingSite){site->method, .measure = blocked}, site->weight, "is stuck%s",
            for_lock ? " waiting for a lock"
                     : name_blocking_call(exam, sites_main_callee(&exam->sites, by_stack, site)));
        finding->detail = arena_printf(
            exam->arena, "%s stood there for the whole recording.%s",
            show_counted(fmax(round(site->weight / exam->diagnosis->elapsed), 1), "thread").text,
            for_lock && sites.count > 1 ? " This may be a deadlock." : "");
        finding->evidence = (EvidenceQuery){"cost", {{"waits", ""}, {"callers", finding->name}}};
        if (!for_lock) {
            finding->cause = "blocked";
            finding->remedy = "Await the call with a timeout, and find out why it does not end.";
        }
    }
    ARRAY_FREE(sites);
}

void rules_stuck_threads(Examination *exam)
{
    if (!exam->trace->own_sampler)
        return;
    size_t count = exam->trace->stacks.nodes.count;
    double *for_locks = xcalloc(count, sizeof *for_locks);
    double *others = xcalloc(count, sizeof *others);
    for (StackId stack = 1; stack < count; stack++)
        if (is_stuck(exam, stack))
            (waits_for_lock(exam, stack) ? for_locks : others)[stack] =
                exam->standstill.endless[stack];
    report_stuck(exam, for_locks, true);
    report_stuck(exam, others, false);
    free(for_locks);
    free(others);
}

/* Not a finding, since such a program may only have nothing to do. */
void rules_note_main_wait(Examination *exam)
{
    Diagnosis *diagnosis = exam->diagnosis;
    if (!exam->trace->own_sampler || exam->served.count ||
        diagnosis->time.total >= diagnosis->elapsed / 2)
        return;
    double *by_stack = standstill_new_main_waits(&exam->sites, exam->scope, &exam->cpu);
    SiteCosts sites = sites_of_stacks(&exam->sites, by_stack);
    if (sites.count && sites.items[0].weight >= diagnosis->elapsed / 2) {
        const SiteCost *site = &sites.items[0];
        diagnosis->main_wait =
            standstill_is_async_entry(exam->trace, site->method)
                ? "Main awaits a task"
                : arena_printf(
                      exam->arena, "%s blocks%s",
                      sites_short_name(&exam->sites, site->method, exam->arena),
                      name_blocking_call(exam, sites_main_callee(&exam->sites, by_stack, site)));
        diagnosis->main_wait_share = fmin(site->weight / diagnosis->elapsed, 1);
    }
    ARRAY_FREE(sites);
    free(by_stack);
}
