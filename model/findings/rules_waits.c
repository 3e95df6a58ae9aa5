/* Rules on time in which threads stood still. */
#include <math.h>
#include <string.h>

#include "model/cost/lock_owners.h"
#include "model/findings/rules.h"
#include "model/findings/waits.h"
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
           (waits_for_lock(exam, stack) || waits_should_end_soon(exam, stack));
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
               (facts->in_lock_wait || waits_should_end_soon(exam, sample->stack));
    return facts->on_pool || (!exam->diagnosis->is_idle &&
                              (is_whole_run || !slice_starts(names_slice(exam->trace->names, leaf),
                                                             "System.Threading.")) &&
                              4 * cpu->work >= exam->cpu.profile.total_work &&
                              50 * cpu->work * exam->cpu.ns_per_weight >= exam->diagnosis->elapsed);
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
            waits_add_to_time(exam->diagnosis, PART_WAIT, site->weight);
        TraceFinding *finding = rule_report(
            exam, (FindingSite){site->method, .measure = blocked}, site->weight,
            "blocks its thread%s",
            waits_name_blocking_call(exam, sites_main_callee(&exam->sites, by_stack, site)));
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
            if (waits_is_below(trace, stack, sources[i].caller) &&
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
        waits_add_to_time(exam->diagnosis, PART_AWAIT, site->weight);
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
            waits_add_to_time(exam->diagnosis, for_lock ? PART_LOCK : PART_WAIT, site->weight);
        TraceFinding *finding = rule_report(
            exam, (FindingSite){site->method, .measure = blocked}, site->weight, "is stuck%s",
            for_lock
                ? " waiting for a lock"
                : waits_name_blocking_call(exam, sites_main_callee(&exam->sites, by_stack, site)));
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
                : arena_printf(exam->arena, "%s blocks%s",
                               sites_short_name(&exam->sites, site->method, exam->arena),
                               waits_name_blocking_call(
                                   exam, sites_main_callee(&exam->sites, by_stack, site)));
        diagnosis->main_wait_share = fmin(site->weight / diagnosis->elapsed, 1);
    }
    ARRAY_FREE(sites);
    free(by_stack);
}
