/* Rules on what keeps a processor busy: a method, a library, exceptions. */
#include <math.h>
#include <string.h>

#include "model/findings/rules.h"

#define HOT_SHARE 0.25
#define HOT_SHARE_OF_REQUESTS 0.2
/* More, since a healthy service spends much of its time on serializing. */
#define HOT_LIBRARY_SHARE (1 / 3.0)
#define HOT_LIBRARY_NS 1e6 /* for each request, which is many times a usual response's */
/* Up to .NET 8, a throw through a few frames takes some tens of microseconds. */
#define MOST_NS_FOR_A_THROW 100e3
enum { FEWEST_HOT_SAMPLES = 20, MOST_HOT_METHODS = 3 };
enum { FEWEST_EXCEPTIONS = 200, EXCEPTIONS_A_SECOND = 100 };

/* With the throwing and spinning below a method of the user's, unless a finding has that. */
static double *own_work(Examination *exam)
{
    double *weights = xmalloc(exam->trace->stacks.nodes.count, sizeof *weights);
    for (StackId stack = 0; stack < exam->trace->stacks.nodes.count; stack++) {
        double in_runtime = exam->cpu.by_stack[USE_RUNTIME][stack];
        double overhead =
            exam->cpu.by_stack[USE_EXCEPTIONS][stack] + exam->cpu.by_stack[USE_SPINNING][stack];
        MethodId site = in_runtime + overhead > 0 ? sites_method_at(&exam->sites, stack) : NO_ID;
        CenterId center = site == NO_ID ? NO_ID : sites_center_of(&exam->sites, site);
        if (site == NO_ID || !exam->is_users[site] ||
            map_get(&exam->with_overhead, center) != NO_ID)
            overhead = 0;
        if (site != NO_ID && exam->taken.count) {
            double all = cpu_uses_time(&exam->cpu, USE_RUNTIME, center);
            in_runtime *= all > 0 ? rule_runtime_time(exam, center, all) / all : 1;
        }
        weights[stack] = exam->cpu.by_stack[USE_WORK][stack] + in_runtime + overhead;
    }
    return weights;
}

/* Code without a name is better known by its module. */
static const char *name_callee(Examination *exam, MethodId callee)
{
    const Method *method = &exam->trace->methods.items[callee];
    return method->kind == METHOD_UNRESOLVED && method->module
               ? trace_text(exam->trace, method->module)
               : sites_short_name(&exam->sites, callee, exam->arena);
}

/* A method can also run beside the requests, as in a hosted service. */
static double share_of_requests(Examination *exam, const SiteCost *site, double cost)
{
    double all = exam->diagnosis->time.total;
    if (!exam->diagnosis->of_requests || cost < HOT_SHARE_OF_REQUESTS * all)
        return 0;
    SiteTimes sites =
        accounts_by_site(&exam->accounts, exam->served.items, exam->served.count, PART_CPU);
    double inside = 0;
    for (const SiteTime *time = sites.items; time < ARRAY_END(sites); time++)
        if (time->site != NO_ID && sites_center_of(&exam->sites, time->site) == site->center)
            inside += time->ns;
    ARRAY_FREE(sites);
    return 2 * inside >= cost ? fmin(cost / all, 1) : 0;
}

void rules_hot_method(Examination *exam)
{
    const CostProfile *profile = &exam->cpu.profile;
    const Measure *measure = profile->measure;
    const char *what = measure->kind == MEASURE_CPU ? "CPU time"
                       : measure->event             ? measure->event
                                                    : "samples";
    double *weights = own_work(exam);
    SiteCosts sites = sites_of_stacks(&exam->sites, weights);
    double samples_per_weight =
        sites.count ? measure_sample_count(measure) / measure_total(measure) : 0;
    for (size_t i = 0; i < sites.count && i < MOST_HOT_METHODS; i++) {
        const SiteCost *site = &sites.items[i];
        double share = site->weight / profile->total_work;
        double cost = site->weight * exam->cpu.ns_per_weight;
        /* The samples of unknown place could all be one other method's. */
        if (site->weight <= profile->unplaced ||
            site->weight * samples_per_weight < FEWEST_HOT_SAMPLES)
            break;
        if (!i) {
            exam->diagnosis->hottest = sites_short_name(&exam->sites, site->method, exam->arena);
            exam->diagnosis->hottest_share = share;
            exam->diagnosis->hottest_has_libraries =
                exam->is_users[site->method] && exam->trace->has_stacks;
        }
        /* The server's own threads can use far more CPU time than its requests last. */
        bool by_requests = share < HOT_SHARE * (1 - exam->diagnosis->background_jit_share);
        share = by_requests ? share_of_requests(exam, site, cost) : share;
        /* A healthy service spends much of its time in the server's sockets. */
        if (!(share > 0) || !(isnan(cost) || rule_is_notable_work(exam, cost)) ||
            (exam->served.count && !exam->is_users[site->method]))
            continue;
        MethodId callee = sites_main_callee(&exam->sites, weights, site);
        TraceFinding *finding = rule_report(exam, (FindingSite){site->method, .measure = measure},
                                            cost, "has %s of the %s%s%s", show_share(share).text,
                                            by_requests ? "requests' time" : what,
                                            callee == NO_ID ? "" : ", mostly in ",
                                            callee == NO_ID ? "" : name_callee(exam, callee));
        finding->share = isnan(cost) ? share : finding->share;
        finding->evidence = exam->trace->has_stacks
                                ? (EvidenceQuery){"cost", {{"callees", finding->name}}}
                                : (EvidenceQuery){.command = "cost"};
    }
    ARRAY_FREE(sites);
    free(weights);
}

typedef struct {
    NameId name;
    MethodId entry; /* below which it has most of its weight */
    double weight;
} LibraryCost;

static LibraryCost costliest_library(const Examination *exam, const double *weights)
{
    const Trace *trace = exam->trace;
    double *by_method = xcalloc(trace->methods.count, sizeof *by_method);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++)
        if (exam->sites.stacks[stack].library != NO_ID)
            by_method[exam->sites.stacks[stack].library] += weights[stack];
    LibraryCost *libraries = xcalloc(trace->methods.count, sizeof *libraries);
    Map by_name = {0};
    LibraryCost most = {0};
    for (MethodId i = 0; i < trace->methods.count; i++) {
        if (!(by_method[i] > 0))
            continue;
        NameId name = stack_facts_library_name(trace, i);
        uint32_t *first = map_slot(&by_name, name);
        *first = MIN(*first, i);
        LibraryCost *sum = &libraries[*first];
        bool leads = !sum->name || by_method[i] > by_method[sum->entry];
        *sum = (LibraryCost){name, leads ? i : sum->entry, sum->weight + by_method[i]};
        most = sum->weight > most.weight ? *sum : most;
    }
    map_free(&by_name);
    free(libraries);
    free(by_method);
    return most;
}

/* The route in whose requests the library has most of its samples, if there are others; or NULL. */
static const char *main_route(const Examination *exam, const LibraryCost *library)
{
    const Requests *requests = &exam->requests;
    const Measure *measure = exam->trace->ranked;
    double *by_route = xcalloc(requests->routes.count, sizeof *by_route);
    const char *found = NULL;
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        MethodId entry = exam->sites.stacks[sample.stack].library;
        uint32_t request = entry != NO_ID && requests->routes.count > 1 &&
                                   stack_facts_library_name(exam->trace, entry) == library->name
                               ? owners_of_sample(&exam->owners, measure, &sample)
                               : NO_ID;
        uint32_t route = request == NO_ID ? NO_ID : requests->list.items[request].route;
        if (route != NO_ID && (by_route[route] += sample.weight) >= 0.75 * library->weight)
            found = requests->routes.items[route];
    }
    free(by_route);
    return found;
}

static bool is_logger(const char *library)
{
    static const char *const loggers[] = {"Microsoft.Extensions.Logging", "Serilog", "NLog",
                                          "log4net"};
    for (size_t i = 0; i < COUNT_OF(loggers); i++)
        if (strcmp(library, loggers[i]) == 0)
            return true;
    return false;
}

/* Such as the serializer of a handler's result, or a database client after its first await. */
void rules_hot_library(Examination *exam)
{
    const Trace *trace = exam->trace;
    if (!exam->diagnosis->of_requests || exam->diagnosis->cpu_is_rough)
        return;
    double *weights = own_work(exam);
    double work = 0;
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++)
        work += weights[stack];
    LibraryCost library = costliest_library(exam, weights);
    free(weights);
    const char *name = trace_text(trace, library.name);
    bool logs = is_logger(name);
    double cost = library.weight * exam->cpu.ns_per_weight;
    double each = cost / (double)exam->served.count;
    bool is_hot = cost >= HOT_LIBRARY_SHARE * exam->diagnosis->time.total ||
                  (library.weight >= HOT_SHARE * work && (logs || each >= HOT_LIBRARY_NS));
    if (!library.name || !is_hot || !rule_is_notable_work(exam, cost))
        return;
    const char *route = main_route(exam, &library);
    TraceFinding *finding = rule_report(exam, (FindingSite){.method = NO_ID}, cost,
                                        "%s uses %s of CPU time per request, outside your methods",
                                        name, show_duration(each).text);
    finding->detail = arena_printf(exam->arena, "The largest part is below %s%s%s.",
                                   sites_short_name(&exam->sites, library.entry, exam->arena),
                                   route ? ", in " : "", route ? route : "");
    finding->evidence =
        (EvidenceQuery){"cost", {{"callees", rule_method_name(exam, library.entry)}}};
    if (logs)
        finding->remedy =
            "Log less: raise the minimum level, as under Logging:LogLevel in appsettings.json.";
    else if (strstr(name, "Compression"))
        finding->remedy = "Choose CompressionLevel.Fastest, or compress only large responses.";
}

/* Of one thread, since the waits of many overlap and pool threads yield while they spin. */
void rules_starved_cpu(Examination *exam)
{
    const Trace *trace = exam->trace;
    ThreadTimes busiest = {0};
    double running = 0;
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        if (!exam->scope->threads[i] || !trace->threads.items[i].readings.count)
            continue;
        ThreadTimes times = scope_thread_times(exam->scope, trace, i);
        running += (double)times.running;
        busiest = times.running > busiest.running ? times : busiest;
    }
    double elapsed = exam->diagnosis->elapsed;
    double waited = (double)busiest.runnable;
    if (exam->starvation.cpus_are_full || 3 * waited < 2 * (double)busiest.running ||
        4 * waited < elapsed || !rule_is_notable(exam, waited))
        return;
    TraceFinding *finding =
        rule_report(exam, (FindingSite){.method = NO_ID}, waited,
                    "The busiest thread waited %s for a CPU, and ran for %s",
                    show_duration(waited).text, show_duration((double)busiest.running).text);
    finding->detail = arena_printf(
        exam->arena, "On average the process used %s of the machine's %s.",
        show_ratio(running / elapsed).text, show_counted(trace->cpu_count, "CPU").text);
    finding->evidence = (EvidenceQuery){"cost", {{"threads", ""}}};
}

/* A library that throws after an await has none of the user's code on its stack. This is the user's
 * method at whose await most of those exceptions arrive; or NO_ID. */
static MethodId find_awaiter(Examination *exam, const SiteCost *thrower)
{
    double *by_stack = xcalloc(exam->trace->stacks.nodes.count, sizeof *by_stack);
    Map passed_on = {
        0}; /* by thread: whether its last exception has yet to reach the user's code */
    FOR_EACH_SAMPLE (sample, &trace_events_measure(exam->trace, MEASURE_THROW)->samples) {
        bool is_own = exam->sites.stacks[sample.stack].mine != NO_ID;
        if (is_own && placement_is_apart(sample.placement) && sample.label == thrower->label &&
            map_get(&passed_on, sample.thread) == true)
            by_stack[sample.stack]++;
        map_put(&passed_on, sample.thread, !is_own);
    }
    SiteCosts sites = sites_of_stacks(&exam->sites, by_stack);
    MethodId found =
        sites.count && 2 * sites.items[0].weight > thrower->weight ? sites.items[0].method : NO_ID;
    ARRAY_FREE(sites);
    map_free(&passed_on);
    free(by_stack);
    return found;
}

void rules_exceptions(Examination *exam)
{
    double all = 0;
    SiteCosts sites = rule_sites(exam, MEASURE_THROW, NULL, &all);
    for (size_t i = 0; i < sites.count && sites.items[i].weight >= FEWEST_EXCEPTIONS; i++) {
        const SiteCost *site = &sites.items[i];
        double rate = site->weight / exam->diagnosis->elapsed * 1e9;
        double native = rule_runtime_time(exam, site->center, site->weight * MOST_NS_FOR_A_THROW);
        double cost = cpu_uses_time(&exam->cpu, USE_EXCEPTIONS, site->center) + native;
        if (rate < EXCEPTIONS_A_SECOND && !rule_is_notable(exam, cost))
            continue;
        rule_take_runtime_time(exam, site->center, native);
        MethodId awaiter = exam->is_users[site->method] ? NO_ID : find_awaiter(exam, site);
        FindingSite where = {site->method,
                             .measure = trace_events_measure(exam->trace, MEASURE_THROW)};
        TraceFinding *finding = rule_report(
            exam, awaiter == NO_ID ? where : (FindingSite){.method = awaiter},
            exam->trace->ranked->kind == MEASURE_CPU && cost > 0 ? cost : NAN, "%s %s %s%ss",
            awaiter == NO_ID ? "throws" : "awaits calls that throw", show_count(site->weight).text,
            site->label_weight < site->weight ? "exceptions, mostly " : "",
            rule_short_type(exam, site->label));
        finding->detail =
            arena_printf(exam->arena, "That is %s a second.", show_count(round(rate)).text);
        if (awaiter != NO_ID) {
            finding->evidence =
                (EvidenceQuery){"cost", {{"measure", "throw"}, {"waits", ""}, {"mine", ""}}};
            finding->remedy =
                "Find out why the calls fail, or check their result instead of letting them throw.";
        }
    }
    ARRAY_FREE(sites);
}
