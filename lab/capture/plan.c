#include "lab/capture/plan.h"

#include <string.h>
#include <unistd.h>

#include "model/core/number.h"
#include "model/trace/trust.h"

#define RUNTIME "Microsoft-Windows-DotNETRuntime"
#define TASKS "System.Threading.Tasks.TplEventSource"

/* Load events name the code that is freed before rundown. */
#define NAMING RUNTIME ":0x18:5,"
#define OF_GC RUNTIME ":0x1:4"
/* Before .NET 10, which has the first keyword, the GC's at level 5 gives ticks. */
#define OF_ALLOCATIONS RUNTIME ":0x80000000001:5"
/* Contention, wait handles and the thread pool. */
#define OF_LOCKS RUNTIME ":0x40000014000:5"
#define OF_EXCEPTIONS RUNTIME ":0x200000000:4"
/* The tasks' keyword writes no events, but without it no event has an activity id. */
#define OF_REQUESTS                                                                                \
    NAMING OF_ALLOCATIONS "," OF_LOCKS "," OF_EXCEPTIONS                                           \
                          ",Microsoft.AspNetCore.Hosting:0:4,System.Net.Http:0:4," TASKS ":0x80:4"

enum {
    DEFAULT,
    CPU,
    COVERAGE,
    GC,
    ALLOC,
    LOCKS,
    EXCEPTIONS,
    REQUESTS,
    AWAITS,
    PGO,
    COUNTERS,
    GCDUMP,
    PROFILE_COUNT
};

const CaptureProfile capture_profiles[PROFILE_COUNT + 1] = {
    [DEFAULT] = {"default", "CPU, coverage, GC, allocations, locks, exceptions, requests",
                 .command = "overview"},
    [CPU] = {"cpu", "where the time goes", .command = "cost"},
    [COVERAGE] = {"coverage", "which code ran precompiled, jitted or interpreted",
                  .command = "coverage"},
    [GC] = {"gc", "collections and their pauses; light enough for hours", .command = "gc"},
    [ALLOC] = {"alloc", "which code allocates, and which types", "cost", "alloc"},
    [LOCKS] = {"locks", "lock contention, blocking waits and the thread pool", "cost", "lock"},
    [EXCEPTIONS] = {"exceptions", "what is thrown, and where", "cost", "throw"},
    [REQUESTS] = {"requests", "ASP.NET Core requests, and what delayed them",
                  .command = "requests"},
    [AWAITS] = {"awaits", "the same with every await; slows a busy service", .command = "requests"},
    [PGO] = {"pgo", "the JIT's profile; waits for the process to exit", .command = "pgo"},
    [COUNTERS] = {"counters", "EventCounters and Metrics over time", .command = "counters"},
    [GCDUMP] = {"gcdump", "every live object; pauses the process for one collection",
                .command = "heap"},
};

static const char *const profile_providers[PROFILE_COUNT] = {
    [DEFAULT] = COVERAGE_PROVIDER "," OF_REQUESTS,
    [CPU] = NAMING RUNTIME ":0x1000000000:5",
    [COVERAGE] = COVERAGE_PROVIDER,
    [GC] = OF_GC,
    [ALLOC] = NAMING OF_ALLOCATIONS,
    [LOCKS] = NAMING OF_LOCKS,
    [EXCEPTIONS] = NAMING OF_EXCEPTIONS,
    [REQUESTS] = OF_REQUESTS,
    [AWAITS] = OF_REQUESTS "," TASKS ":0x83:5",
    /* Entry points name the generic arguments of precompiled methods, for a .mibc. */
    [PGO] = RUNTIME ":0x16001080018:5",
    [GCDUMP] = RUNTIME ":0x1980001:5",
};

static bool refuse_profile(Slice name, Error *error)
{
    Text known = {0};
    for (size_t i = 0; i < PROFILE_COUNT; i++)
        text_printf(&known, "%s%s",
                    !i                      ? ""
                    : i + 1 < PROFILE_COUNT ? ", "
                                            : " and ",
                    capture_profiles[i].name);
    error_set(error, "there is no profile '%.*s'; choose among %s", (int)MIN(name.len, 200U),
              name.data, text_str(&known));
    text_free(&known);
    return false;
}

bool plan_add_profiles(CapturePlan *plan, const char *names, Error *error)
{
    for (Slice rest = slice_of(names); rest.len;) {
        Slice name = slice_trim(slice_take_until(&rest, ","));
        size_t at = 0;
        while (at < PROFILE_COUNT && !slice_is(name, capture_profiles[at].name))
            at++;
        if (at == PROFILE_COUNT)
            return refuse_profile(name, error);
        if (profile_providers[at] &&
            !providers_parse(&plan->providers, profile_providers[at], error))
            return false;
        plan->dumps_heap |= at == GCDUMP;
        plan->wants_time |= at != GCDUMP;
        /* Samples show what the owner of a lock was doing. */
        plan->takes_samples |= at == DEFAULT || at == COVERAGE || at == CPU || at == LOCKS;
        plan->wants_samples |= at == CPU;
        plan->wants_pgo |= at == PGO;
        plan->wants_counters |= at == COUNTERS;
    }
    return true;
}

bool plan_add_providers(CapturePlan *plan, const char *providers, Error *error)
{
    plan->wants_time = plan->has_own_providers = true;
    return providers_parse(&plan->providers, providers, error);
}

bool plan_add_counter_sources(CapturePlan *plan, const char *names, Error *error)
{
    if (strpbrk(names, ";=\""))
        return error_set(error, "'%.200s': a counter source's name holds no ; = or quote", names);
    plan->wants_time = plan->wants_counters = true;
    text_printf(&plan->counter_sources, ",%s", names);
    return true;
}

/* A name may be an EventSource's or a Meter's, so both are asked for. */
static void add_counters(CapturePlan *plan, double seconds)
{
    enum { LEVEL = 4, TIME_SERIES_KEYWORD = 2 };
    Arena arena = {0};
    Text meters = {0};
    const char *sources =
        arena_printf(&arena, "System.Runtime%s", text_str(&plan->counter_sources));
    const char *interval =
        arena_printf(&arena, "EventCounterIntervalSec=%s", show_exact(seconds).text);
    for (Slice rest = slice_of(sources); rest.len;) {
        Slice name = slice_trim(slice_take_until(&rest, ","));
        if (!name.len || (meters.len && slice_is(name, "System.Runtime")))
            continue;
        providers_add(&plan->providers, (Provider){arena_copy(&arena, name.data, name.len),
                                                   interval, .level = LEVEL});
        text_separate(&meters, ",");
        text_add_slice(&meters, name);
    }
    const char *arguments =
        arena_printf(&arena,
                     "SessionId=SHARED;Metrics=%s;RefreshInterval=%s;MaxTimeSeries=1000;"
                     "MaxHistograms=10;ClientId=clrlens-%ld",
                     text_str(&meters), show_exact(seconds).text, (long)getpid());
    providers_add(&plan->providers, (Provider){"System.Diagnostics.Metrics", arguments,
                                               TIME_SERIES_KEYWORD, .level = LEVEL});
    text_free(&meters);
    arena_free(&arena);
}

void plan_finish(CapturePlan *plan, double counter_seconds)
{
    if (plan->wants_counters)
        add_counters(plan, counter_seconds);
}

const uint32_t *plan_needless_events(const CapturePlan *plan, const Provider *provider)
{
    /* Each finalized or pinned object, idle worker, change of memory pressure, and join of server
     * GC's threads, of which one pause has dozens for each heap. */
    static const uint32_t of_runtime[] = {29, 33, 57, 200, 201, 203, 0};
    /* The starts and stops of headers and content, each with a stack. */
    static const uint32_t of_http[] = {7, 8, 9, 10, 11, 12, 13, 14, 0};
    enum { GC_KEYWORD = 0x1, THREADING_KEYWORD = 0x10000 };
    if (plan->has_own_providers || plan->dumps_heap)
        return NULL;
    if (strcmp(provider->name, RUNTIME) == 0)
        return provider->keywords & (GC_KEYWORD | THREADING_KEYWORD) ? of_runtime : NULL;
    return strcmp(provider->name, "System.Net.Http") == 0 ? of_http : NULL;
}

void plan_free(CapturePlan *plan)
{
    providers_free(&plan->providers);
    text_free(&plan->counter_sources);
}
