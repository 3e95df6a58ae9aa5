/* Rules on time in which work stood still. */
#include <math.h>
#include <string.h>

#include "model/cost/lock_owners.h"
#include "model/findings/rules.h"
#include "model/requests/blocking.h"
#include "model/requests/starvation.h"

enum { TAIL_FACTOR = 10 };
#define SLOW_NS 50e6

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
        rule_report(exam,
                    (FindingSite){site->method, trace_events_measure(exam->trace, MEASURE_LOCK)},
                    cost, "waits for a lock, %s", show_counted(site->count, "time").text)
            ->detail = describe_owner(exam, &owners, site);
    }
    if (owners.trace)
        lock_owners_free(&owners);
    ARRAY_FREE(sites);
}

static const char *describe_starvation(Examination *exam)
{
    Starvation starvation = starvation_find(exam->trace, exam->scope);
    const char *text =
        !starvation.shortages.count
            ? NULL
            : arena_printf(exam->arena, "The thread pool was starved for %s, and grew to %s.",
                           show_duration((double)starvation.time).text,
                           show_counted(starvation.most_threads, "thread").text);
    starvation_free(&starvation);
    return text;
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
        rule_report(exam,
                    (FindingSite){site->method, trace_events_measure(exam->trace, MEASURE_WAIT)},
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

/* A thread of one's own that hardly runs is idle by design. So is one that sleeps, unless the
 * program runs to an end, which the sleep then delays. */
static bool holds_up_work(const Examination *exam, const SampleCursor *sample, NameId leaf,
                          bool is_whole_run)
{
    const WorkAndWaits *cpu = &exam->cpu.profile.by_thread[sample->thread];
    return exam->sites.stacks[sample->stack].on_pool ||
           ((is_whole_run ||
             !slice_starts(names_slice(exam->trace->names, leaf), "System.Threading.")) &&
            4 * cpu->work >= exam->cpu.profile.total_work &&
            50 * cpu->work * exam->cpu.ns_per_weight >= exam->diagnosis->elapsed);
}

/* The account of threads has no sampled waits until they are known not to be idling. */
static void add_to_time(Diagnosis *diagnosis, TimePart part, double ns)
{
    Account *time = &diagnosis->time;
    for (size_t i = 0; i < diagnosis->findings.count; i++)
        diagnosis->findings.items[i].share *= time->total / (time->total + ns);
    time->ns[part] = fmax(time->ns[part], 0) + ns;
    time->total += ns;
}

static const char *name_blocking_call(Examination *exam, MethodId callee)
{
    if (callee == NO_ID)
        return "";
    const char *name = sites_short_name(&exam->sites, callee, exam->arena);
    /* Inlining leaves only a helper of it, whose name nobody knows. */
    return slice_starts(slice_of(name), "TaskAwaiter") ? " on a task, with GetResult()"
                                                       : arena_printf(exam->arena, " in %s", name);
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
        TraceFinding *finding = rule_report(
            exam, (FindingSite){site->method, blocked}, site->weight, "blocks its thread%s",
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

/* A continuation often runs in the call that completed its task. */
static const char *what_was_awaited(Examination *exam, const SiteCost *site)
{
    static const struct {
        const char *caller, *words;
    } sources[] = {{"System.Threading.TimerQueue", "a timer, as in Task.Delay,"},
                   {"System.Net.Sockets.", "a socket"}};
    const Trace *trace = exam->trace;
    const StackNode *nodes = trace->stacks.nodes.items;
    double by_source[COUNT_OF(sources)] = {0};
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        double awaited = exam->standstill.awaited[stack];
        if (awaited <= 0 ||
            sites_center_of(&exam->sites, sites_method_at(&exam->sites, stack)) != site->center)
            continue;
        for (size_t i = 0; i < COUNT_OF(sources); i++) {
            StackId at = stack;
            while (at && !slice_starts(names_slice(trace->names,
                                                   trace_method_of(trace, nodes[at].version)->name),
                                       sources[i].caller))
                at = nodes[at].caller;
            if (at && 2 * (by_source[i] += awaited) > site->weight)
                return sources[i].words;
        }
    }
    return "a task";
}

void rules_idle_awaits(Examination *exam)
{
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

/* A batch program keeps its pool busy by design. */
void rules_starved_pool(Examination *exam)
{
    if (!exam->served.count)
        return;
    for (size_t i = 0; i < exam->diagnosis->findings.count; i++)
        if (strcmp(exam->diagnosis->findings.items[i].cause, "blocked") == 0 ||
            strcmp(exam->diagnosis->findings.items[i].cause, "lock") == 0)
            return;
    Starvation starvation = starvation_find(exam->trace, exam->scope);
    MethodId site = starvation.blockers.count ? starvation.blockers.items[0].site : NO_ID;
    site = site != NO_ID && exam->is_users[site] ? site : NO_ID;
    if (rule_is_notable(exam, (double)starvation.time))
        rule_report(exam, (FindingSite){.method = site}, (double)starvation.time,
                    "%s, which grows to %s",
                    site == NO_ID ? "Work waits for the thread pool" : "starves the thread pool",
                    show_counted(starvation.most_threads, "thread").text)
            ->evidence = (EvidenceQuery){"requests", {{"pool", ""}}};
    starvation_free(&starvation);
}

/* A call ends only when its answer gets a thread, so a congested process makes all look slow.
 * Infinite when an earlier finding can have caused that. */
static double shortest_slow_call(const Examination *exam)
{
    for (size_t i = 0; i < exam->diagnosis->findings.count; i++) {
        const TraceFinding *found = &exam->diagnosis->findings.items[i];
        if (found->name && found->cost > 0 &&
            (exam->is_congested || 2 * found->cost >= exam->diagnosis->elapsed))
            return INFINITY;
    }
    return exam->is_congested || !exam->trace->own_sampler ? SLOW_NS / 2 : SLOW_NS / 5;
}

void rules_slow_calls(Examination *exam)
{
    static const TimePart parts[] = {PART_CHILD, PART_AWAIT};
    double slow = shortest_slow_call(exam);
    for (size_t n = 0; exam->served.count && n < COUNT_OF(parts); n++) {
        SiteTimes sites =
            accounts_by_site(&exam->accounts, exam->served.items, exam->served.count, parts[n]);
        const SiteTime *site = sites.count ? &sites.items[0] : NULL;
        /* A service is meant to call others, so only slow calls with much of its time stand out. */
        if (site && rule_is_notable(exam, site->ns) &&
            4 * site->ns >= exam->diagnosis->time.total && site->ns >= slow * (double)site->count) {
            TraceFinding *finding = rule_report(
                exam, (FindingSite){.method = site->site}, site->ns, "%s %s, %s each on average",
                site->site == NO_ID ? "Requests await" : "awaits",
                show_counted((double)site->count, parts[n] == PART_CHILD ? "HTTP call" : "task")
                    .text,
                show_duration(site->ns / (double)site->count).text);
            if (site->label)
                finding->detail = arena_printf(exam->arena, "The slowest was to %s.",
                                               trace_text(exam->trace, site->label));
            finding->evidence = (EvidenceQuery){.command = "requests"};
        }
        ARRAY_FREE(sites);
    }
}

static void report_tail(Examination *exam, const char *route, const IdList *slow, double median,
                        double excess)
{
    static const struct {
        const char *cause, *words;
    } parts[PART_COUNT] = {
        [PART_GC] = {"gc", "GC pauses"},
        [PART_LOCK] = {"lock", "locks"},
        [PART_JIT] = {"jit", "the JIT"},
        [PART_WAIT] = {"blocked", "blocking waits"},
        [PART_CHILD] = {"await", "HTTP calls"},
        [PART_AWAIT] = {"await", "awaits"},
        [PART_CPU] = {"work", "CPU time"},
        [PART_OTHER] = {"unknown", "something that was not recorded, such as awaits"}};
    Account account = accounts_sum(&exam->accounts, slow->items, slow->count);
    TimePart main = PART_OTHER;
    for (TimePart part = 0; part < PART_COUNT; part++)
        main = account.ns[part] > account.ns[main] ? part : main;
    /* An earlier finding already has what slows them. */
    for (size_t i = 0; i < exam->diagnosis->findings.count; i++)
        if (strcmp(exam->diagnosis->findings.items[i].cause, parts[main].cause) == 0 ||
            exam->diagnosis->findings.items[i].cost > excess / 2)
            return;
    SiteTimes sites = accounts_by_site(&exam->accounts, slow->items, slow->count, main);
    MethodId site =
        sites.count && 2 * sites.items[0].ns > account.ns[main] ? sites.items[0].site : NO_ID;
    TraceFinding *finding = rule_report(
        exam, (FindingSite){.method = site}, excess,
        "%s%s to %s %s %s on average; the median is %s", site == NO_ID ? "" : "makes ",
        show_counted((double)slow->count, "request").text, route, site == NO_ID ? "took" : "take",
        show_duration(account.total / (double)slow->count).text, show_duration(median).text);
    finding->cause = parts[main].cause;
    finding->detail =
        arena_printf(exam->arena, "%s of their time went to %s.",
                     show_share(account.ns[main] / account.total).text, parts[main].words);
    finding->evidence = (EvidenceQuery){"requests", {{"route", arena_strdup(exam->arena, route)}}};
    ARRAY_FREE(sites);
}

/* Each list is in rising order of length. */
static IdList *finished_by_route(const Examination *exam)
{
    const Requests *requests = &exam->requests;
    IdList *by_route = xcalloc(requests->routes.count, sizeof *by_route);
    for (size_t i = 0; i < exam->served.count; i++)
        if (requests->list.items[exam->served.items[i]].state == REQUEST_FINISHED)
            ARRAY_PUSH(by_route[requests->list.items[exam->served.items[i]].route],
                       exam->served.items[i]);
    return by_route;
}

/* The user's method whose await was the last of most of those requests; or NO_ID. */
static MethodId usually_last_to_resume(Examination *exam, const IdList *chosen)
{
    const Trace *trace = exam->trace;
    double *by_stack = xcalloc(trace->stacks.nodes.count, sizeof *by_stack);
    for (size_t i = 0; i < chosen->count; i++) {
        uint32_t stop = exam->requests.list.items[chosen->items[i]].stop_mark;
        by_stack[stack_facts_last_to_resume(trace, exam->sites.stacks,
                                            trace->marks.items[stop].stack)]++;
    }
    SiteCosts sites = sites_of_stacks(&exam->sites, by_stack);
    MethodId method = sites.count && 2 * sites.items[0].weight > (double)chosen->count
                          ? sites.items[0].method
                          : NO_ID;
    ARRAY_FREE(sites);
    free(by_stack);
    return method;
}

/* Without the events of awaits, such as for a database, their time is what a route has left. */
void rules_waiting_route(Examination *exam)
{
    const Account *time = &exam->diagnosis->time;
    if (!exam->diagnosis->of_requests || isnan(time->ns[PART_CPU]) || !isnan(time->ns[PART_AWAIT]))
        return;
    double slow = shortest_slow_call(exam);
    IdList *by_route = finished_by_route(exam);
    for (size_t route = 0; route < exam->requests.routes.count; route++) {
        const IdList *all = &by_route[route];
        Account account = accounts_sum(&exam->accounts, all->items, all->count);
        double unseen = account.ns[PART_OTHER];
        if (rule_is_notable(exam, unseen) && 4 * unseen >= time->total &&
            2 * unseen >= account.total && unseen >= slow * (double)all->count &&
            (double)request_length(&exam->requests.list.items[all->items[all->count / 2]]) >=
                slow) {
            const char *name = arena_strdup(exam->arena, exam->requests.routes.items[route]);
            MethodId method = usually_last_to_resume(exam, all);
            TraceFinding *finding = rule_report(exam, (FindingSite){.method = method}, unseen,
                                                "%s%s%s for %s per request",
                                                method == NO_ID ? "" : "is the last to await in ",
                                                name, method == NO_ID ? " waits" : ", which waits",
                                                show_duration(unseen / (double)all->count).text);
            finding->detail = "No thread worked on the request in that time. An earlier await may "
                              "be the slow one.";
            finding->evidence = (EvidenceQuery){"requests", {{"route", name}}};
        }
        ARRAY_FREE(by_route[route]);
    }
    free(by_route);
}

/* By route, since routes differ by design. */
void rules_slow_tail(Examination *exam)
{
    const Requests *requests = &exam->requests;
    IdList *by_route = finished_by_route(exam);
    for (size_t route = 0; route < requests->routes.count; route++) {
        const IdList *all = &by_route[route];
        double median =
            all->count ? (double)request_length(&requests->list.items[all->items[all->count / 2]])
                       : 0;
        IdList slow = {0};
        double excess = 0;
        for (size_t i = 0; i < all->count; i++) {
            double length = (double)request_length(&requests->list.items[all->items[i]]);
            if (length >= fmax(TAIL_FACTOR * median, SLOW_NS)) {
                ARRAY_PUSH(slow, all->items[i]);
                excess += length - median;
            }
        }
        if (slow.count >= 3 && 100 * slow.count >= all->count && rule_is_notable(exam, excess))
            report_tail(exam, requests->routes.items[route], &slow, median, excess);
        ARRAY_FREE(slow);
        ARRAY_FREE(by_route[route]);
    }
    free(by_route);
}
