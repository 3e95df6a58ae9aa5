#include "lab/capture/plan.h"

#include <string.h>
#include <unistd.h>

#include "model/core/number.h"
#include "model/trace/trust.h"

#define RUNTIME "Microsoft-Windows-DotNETRuntime"

enum { COVERAGE, CPU, PGO, COUNTERS, GCDUMP, PROFILE_COUNT };

const CaptureProfile capture_profiles[PROFILE_COUNT + 1] = {
    [COVERAGE] = {"coverage", "which code ran precompiled, jitted or interpreted", "coverage"},
    [CPU] = {"cpu", "where the time goes", "cost"},
    [PGO] = {"pgo", "the JIT's profile; waits for the process to exit", "pgo"},
    [COUNTERS] = {"counters", "EventCounters and Metrics over time", "counters"},
    [GCDUMP] = {"gcdump", "every live object; pauses the process for one collection", "heap"},
};

static const char *const profile_providers[PROFILE_COUNT] = {
    [COVERAGE] = COVERAGE_PROVIDER,
    /* Load events name the code that is freed before rundown. */
    [CPU] = RUNTIME ":0x1000000018:5",
    [PGO] = RUNTIME ":0x14001080018:5",
    [GCDUMP] = RUNTIME ":0x1980001:5",
};

bool plan_add_profiles(CapturePlan *plan, const char *names, Error *error)
{
    for (Slice rest = slice_of(names); rest.len;) {
        Slice name = slice_trim(slice_take_until(&rest, ","));
        size_t at = 0;
        while (at < PROFILE_COUNT && !slice_is(name, capture_profiles[at].name))
            at++;
        if (at == PROFILE_COUNT)
            return error_set(error,
                             "there is no profile '%.*s'; choose among coverage, cpu, pgo, "
                             "counters and gcdump",
                             (int)MIN(name.len, 200U), name.data);
        if (profile_providers[at] &&
            !providers_parse(&plan->providers, profile_providers[at], error))
            return false;
        plan->dumps_heap |= at == GCDUMP;
        plan->wants_time |= at != GCDUMP;
        plan->takes_samples |= at == COVERAGE || at == CPU;
        plan->wants_samples |= at == CPU;
        plan->wants_pgo |= at == PGO;
        plan->wants_counters |= at == COUNTERS;
    }
    return true;
}

bool plan_add_providers(CapturePlan *plan, const char *providers, Error *error)
{
    plan->wants_time = true;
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
        providers_add(&plan->providers,
                      (Provider){arena_copy(&arena, name.data, name.len), interval, 0, LEVEL});
        text_separate(&meters, ",");
        text_add_slice(&meters, name);
    }
    const char *arguments =
        arena_printf(&arena,
                     "SessionId=SHARED;Metrics=%s;RefreshInterval=%s;MaxTimeSeries=1000;"
                     "MaxHistograms=10;ClientId=clrlens-%ld",
                     text_str(&meters), show_exact(seconds).text, (long)getpid());
    providers_add(&plan->providers,
                  (Provider){"System.Diagnostics.Metrics", arguments, TIME_SERIES_KEYWORD, LEVEL});
    text_free(&meters);
    arena_free(&arena);
}

void plan_finish(CapturePlan *plan, double counter_seconds)
{
    if (plan->wants_counters)
        add_counters(plan, counter_seconds);
}

void plan_free(CapturePlan *plan)
{
    providers_free(&plan->providers);
    text_free(&plan->counter_sources);
}
