/* Rules on what delays a service's requests while none of its threads works on them. */
#include <math.h>
#include <string.h>

#include "model/findings/rules.h"

enum { TAIL_FACTOR = 10, FEWEST_SLOW = 3 };
#define SLOW_NS 50e6
#define HUNG_NS 1e9

/* A batch program keeps its pool busy by design. */
void rules_starved_pool(Examination *exam)
{
    if (!exam->served.count)
        return;
    for (size_t i = 0; i < exam->diagnosis->findings.count; i++)
        if (strcmp(exam->diagnosis->findings.items[i].cause, "blocked") == 0 ||
            strcmp(exam->diagnosis->findings.items[i].cause, "lock") == 0)
            return;
    const Starvation *starvation = &exam->starvation;
    MethodId site = starvation->blockers.count ? starvation->blockers.items[0].site : NO_ID;
    site = site != NO_ID && exam->is_users[site] ? site : NO_ID;
    if (rule_is_notable(exam, (double)starvation->time))
        rule_report(exam, (FindingSite){.method = site}, (double)starvation->time,
                    "%s, which grows to %s",
                    site == NO_ID ? "Work waits for the thread pool" : "starves the thread pool",
                    show_counted(starvation->most_threads, "thread").text)
            ->evidence = (EvidenceQuery){"requests", {{"pool", ""}}};
}

/* A call ends only when its answer gets a thread, so a congested process makes all look slow.
 * Infinite when an earlier finding can have caused that. */
static double shortest_slow_call(const Examination *exam)
{
    for (size_t i = 0; i < exam->diagnosis->findings.count; i++) {
        const TraceFinding *found = &exam->diagnosis->findings.items[i];
        if (strcmp(found->rule, "hung-requests") == 0 ||
            (found->name && found->cost > 0 &&
             (exam->is_congested || 2 * found->cost >= exam->diagnosis->elapsed)))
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
        bool connects = parts[n] == PART_CHILD && requests_calls_connect_anew(exam->trace);
        /* A service is meant to call others, so only calls that hold a request long, and have much
         * of all time, stand out. */
        if (site && rule_is_notable(exam, site->ns) &&
            4 * site->ns >= exam->diagnosis->time.total &&
            (connects || site->ns >= slow * (double)site->requests)) {
            Shown count =
                show_counted((double)site->count, parts[n] == PART_CHILD ? "HTTP call" : "task");
            Shown each = show_duration(site->ns / (double)site->count);
            FindingSite where = {.method = site->site};
            TraceFinding *finding =
                connects
                    ? rule_report(exam, where, site->ns, "%s a new connection for each of %s of %s",
                                  site->site == NO_ID ? "Requests open" : "opens", count.text,
                                  each.text)
                    : rule_report(exam, where, site->ns, "%s %s, %s each on average",
                                  site->site == NO_ID ? "Requests await" : "awaits", count.text,
                                  each.text);
            if (site->label)
                finding->detail = arena_printf(exam->arena, "The slowest was to %s.",
                                               trace_text(exam->trace, site->label));
            finding->remedy = connects ? REUSE_CONNECTIONS : finding->remedy;
            finding->evidence = (EvidenceQuery){.command = "requests"};
        }
        ARRAY_FREE(sites);
    }
}

/* The user's method whose await was the last of most of those requests; or NO_ID. */
static MethodId usually_last_to_resume(Examination *exam, const IdList *chosen)
{
    const Trace *trace = exam->trace;
    double *by_stack = xcalloc(trace->stacks.nodes.count, sizeof *by_stack);
    for (size_t i = 0; i < chosen->count; i++) {
        uint32_t stop = exam->requests.list.items[chosen->items[i]].stop_mark;
        if (stop != NO_ID)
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
    bool awaits = main == PART_OTHER && !exam->is_congested && !isnan(account.ns[PART_CPU]);
    site = awaits ? usually_last_to_resume(exam, slow) : site;
    TraceFinding *finding = rule_report(
        exam, (FindingSite){.method = site}, excess,
        "%s%s to %s %s %s on average; the median is %s", site == NO_ID ? "" : "makes ",
        show_counted((double)slow->count, "request").text, route, site == NO_ID ? "took" : "take",
        show_duration(account.total / (double)slow->count).text, show_duration(median).text);
    finding->cause = awaits ? "await" : parts[main].cause;
    finding->detail =
        arena_printf(exam->arena, "%s of their time went to %s.",
                     show_share(account.ns[main] / account.total).text, parts[main].words);
    finding->evidence = (EvidenceQuery){"requests", {{"route", arena_strdup(exam->arena, route)}}};
    ARRAY_FREE(sites);
}

/* Each list is in rising order of length. */
static IdList *list_by_route(const Examination *exam, bool with_open)
{
    const Requests *requests = &exam->requests;
    IdList *by_route = xcalloc(requests->routes.count, sizeof *by_route);
    for (size_t i = 0; i < exam->served.count; i++) {
        const Request *request = &requests->list.items[exam->served.items[i]];
        if (request->state == REQUEST_FINISHED || (with_open && request->state == REQUEST_OPEN))
            ARRAY_PUSH(by_route[request->route], exam->served.items[i]);
    }
    return by_route;
}

/* Without the events of awaits, such as for a database, their time is what a route has left. */
void rules_waiting_route(Examination *exam)
{
    const Account *time = &exam->diagnosis->time;
    if (!exam->diagnosis->of_requests || isnan(time->ns[PART_CPU]) || !isnan(time->ns[PART_AWAIT]))
        return;
    double slow = shortest_slow_call(exam);
    IdList *by_route = list_by_route(exam, true);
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
            size_t open = 0;
            for (size_t i = 0; i < all->count; i++)
                open += exam->requests.list.items[all->items[i]].state == REQUEST_OPEN;
            finding->detail =
                2 * open > all->count
                    ? arena_printf(exam->arena,
                                   "%s of its %s never ended. Unless they are streams, they hang.",
                                   show_count((double)open).text,
                                   show_counted((double)all->count, "request").text)
                    : "No thread worked on the request in that time. An earlier await may be the "
                      "slow one.";
            finding->evidence = (EvidenceQuery){"requests", {{"route", name}}};
        }
        ARRAY_FREE(by_route[route]);
    }
    free(by_route);
}

/* Those that are still open, long after later ones of their route have ended. */
static IdList list_hung(const Requests *requests, const IdList *route)
{
    int64_t longest = 0;
    for (size_t i = 0; i < route->count; i++)
        if (requests->list.items[route->items[i]].state == REQUEST_FINISHED)
            longest = MAX(longest, request_length(&requests->list.items[route->items[i]]));
    IdList hung = {0};
    for (size_t i = 0; longest && i < route->count; i++) {
        const Request *request = &requests->list.items[route->items[i]];
        if (request->state == REQUEST_OPEN &&
            (double)request_length(request) >= fmax(TAIL_FACTOR * (double)longest, HUNG_NS))
            ARRAY_PUSH(hung, route->items[i]);
    }
    return hung;
}

/* A route in which every request hangs looks like a stream, and is left to rules_waiting_route. */
void rules_hung_requests(Examination *exam)
{
    IdList *by_route = list_by_route(exam, true);
    for (size_t route = 0; route < exam->requests.routes.count; route++) {
        IdList hung = list_hung(&exam->requests, &by_route[route]);
        Account account = accounts_sum(&exam->accounts, hung.items, hung.count);
        double waited = account.ns[PART_OTHER] + fmax(account.ns[PART_AWAIT], 0);
        if (hung.count >= FEWEST_SLOW && 2 * waited > account.total) {
            const char *name = arena_strdup(exam->arena, exam->requests.routes.items[route]);
            SiteTimes sites = accounts_by_site(&exam->accounts, hung.items, hung.count, PART_AWAIT);
            MethodId site =
                sites.count && 2 * sites.items[0].ns > waited ? sites.items[0].site : NO_ID;
            TraceFinding *finding = rule_report(
                exam, (FindingSite){.method = site}, account.total, "%s%s of %s to %s%s",
                site == NO_ID ? "" : "awaits without end in ", show_count((double)hung.count).text,
                show_counted((double)by_route[route].count, "request").text, name,
                site == NO_ID ? " hang" : "");
            finding->detail = arena_printf(exam->arena,
                                           "They never ended, and had waited for %s on average "
                                           "with no thread at work on them.",
                                           show_duration(account.total / (double)hung.count).text);
            finding->evidence = (EvidenceQuery){"requests", {{"route", name}}};
            ARRAY_FREE(sites);
        }
        ARRAY_FREE(hung);
        ARRAY_FREE(by_route[route]);
    }
    free(by_route);
}

/* By route, since routes differ by design. */
void rules_slow_tail(Examination *exam)
{
    const Requests *requests = &exam->requests;
    IdList *by_route = list_by_route(exam, false);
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
        if (slow.count >= FEWEST_SLOW && 100 * slow.count >= all->count &&
            rule_is_notable(exam, excess))
            report_tail(exam, requests->routes.items[route], &slow, median, excess);
        ARRAY_FREE(slow);
        ARRAY_FREE(by_route[route]);
    }
    free(by_route);
}
