#include "model/runtime/topics.h"

#include <strings.h>

#define RUNTIME "Microsoft-Windows-DotNETRuntime"

/* One way to ask for a topic's events. */
typedef struct {
    uint64_t keyword; /* 0 for events that come whatever the keywords */
    uint32_t level;   /* 0 for an unused entry */
    long since;       /* the first major version of .NET that has them */
} Switch;

static const struct {
    const char *noun, *profile, *provider;
    Switch switches[2];
    uint16_t telltales[8]; /* events that come only when one of the switches is on */
} topics[TOPIC_COUNT] = {
    [TOPIC_GC] =
        {"garbage collections", "gc", RUNTIME, {{0x1, .level = 4}}, {1, 2, 3, 5, 9, 10, 13, 14}},
    [TOPIC_ALLOC] =
        {"allocations", "alloc", RUNTIME, {{0x1, .level = 5}, {0x80000000000, 4, 10}}, {10, 303}},
    [TOPIC_LOCKS] = {"lock contentions", "locks", RUNTIME, {{0x4000, .level = 4}}, {81, 90, 91}},
    [TOPIC_WAITS] = {"blocking waits", "locks", RUNTIME, {{0x40000000000, 5, 9}}, {301, 302}},
    [TOPIC_EXCEPTIONS] = {"exceptions", "exceptions", RUNTIME, {{0x200008000, .level = 2}}, {80}},
    [TOPIC_JIT] = {"JIT compilations", "default", RUNTIME, {{0x10, .level = 5}}, {145}},
    [TOPIC_POOL] =
        {"changes of the thread pool", "locks", RUNTIME, {{0x10000, .level = 4}}, {50, 51, 55, 57}},
    [TOPIC_REQUESTS] = {"ASP.NET Core requests",
                        "requests",
                        "Microsoft.AspNetCore.Hosting",
                        {{0, .level = 4}},
                        {1, 2, 3, 4, 6}},
    [TOPIC_HTTP_CALLS] = {"HttpClient calls", "requests", "System.Net.Http", {{0, 4, 5}}, {1, 2}},
    [TOPIC_AWAITS] = {"awaits",
                      "awaits",
                      "System.Threading.Tasks.TplEventSource",
                      {{0x2, .level = 5}},
                      {10, 11}},
};

static bool has_telltale(const Trace *trace, Topic topic)
{
    for (size_t i = 0; i < trace->event_kinds.count; i++) {
        const EventKind *kind = &trace->event_kinds.items[i];
        for (size_t n = 0; kind->count && kind->id && n < COUNT_OF(topics->telltales); n++)
            if (kind->id == topics[topic].telltales[n] &&
                strcasecmp(trace_text(trace, kind->provider), topics[topic].provider) == 0)
                return true;
    }
    return false;
}

static const Process *main_process(const Trace *trace)
{
    static const Process none;
    for (uint32_t i = 0; i < trace->processes.count; i++)
        if (trace->focus == NO_ID ? trace->processes.items[i].runtime : trace->focus == i)
            return &trace->processes.items[i];
    return &none;
}

bool topics_runtime_is_older(const Trace *trace, long major)
{
    NameId version = main_process(trace)->runtime_version;
    return version && strtol(trace_text(trace, version), NULL, 10) < major;
}

bool topic_can_be_recorded(const Trace *trace, Topic topic)
{
    return !topics_runtime_is_older(trace, topics[topic].switches[0].since);
}

static bool was_asked_for(const Trace *trace, Topic topic)
{
    for (size_t i = 0; i < trace->asked_providers.count; i++) {
        const AskedProvider *asked = &trace->asked_providers.items[i];
        if (strcasecmp(trace_text(trace, asked->name), topics[topic].provider) != 0)
            continue;
        for (size_t n = 0; n < COUNT_OF(topics->switches); n++) {
            Switch way = topics[topic].switches[n];
            /* Level 0 lets every event through. */
            if (way.level && (!way.keyword || asked->keywords & way.keyword) &&
                (!asked->level || asked->level >= way.level) &&
                !topics_runtime_is_older(trace, way.since))
                return true;
        }
    }
    return false;
}

Recorded topic_recorded(const Trace *trace, Topic topic)
{
    if (has_telltale(trace, topic))
        return RECORDED_YES;
    if (topics_runtime_is_older(trace, topics[topic].switches[0].since) ||
        !trace->event_kinds.count)
        return RECORDED_NO;
    /* With the GC keyword on, CoreCLR reports each time that its sampler suspends the threads. */
    if (topic == TOPIC_GC && main_process(trace)->runtime == RUNTIME_CORECLR &&
        trace->ranked->kind == MEASURE_THREAD_TIME && trace->ranked->samples.count)
        return RECORDED_NO;
    if (!trace->asked_providers.count)
        return RECORDED_UNKNOWN;
    if (!was_asked_for(trace, topic))
        return RECORDED_NO;
    /* Mono and NativeAOT accept every keyword, and write only some of the events. */
    RuntimeKind runtime = main_process(trace)->runtime;
    return runtime == RUNTIME_MONO || runtime == RUNTIME_NATIVE_AOT ? RECORDED_UNKNOWN
                                                                    : RECORDED_YES;
}

Topic topic_of_measure(const Measure *measure)
{
    static const Topic by_kind[] = {[MEASURE_ALLOC] = TOPIC_ALLOC,
                                    [MEASURE_LOCK] = TOPIC_LOCKS,
                                    [MEASURE_WAIT] = TOPIC_WAITS,
                                    [MEASURE_THROW] = TOPIC_EXCEPTIONS,
                                    [MEASURE_JIT] = TOPIC_JIT};
    return by_kind[measure->kind];
}

const char *topic_profile(Topic topic)
{
    return topics[topic].profile;
}

const char *topic_explain_absence(const Trace *trace, Topic topic, Arena *arena)
{
    const char *noun = topics[topic].noun;
    Switch way = topics[topic].switches[0];
    Recorded recorded = topic_recorded(trace, topic);
    if (recorded == RECORDED_YES)
        return arena_printf(arena, "%s were being recorded, and none happened", noun);
    if (topics_runtime_is_older(trace, way.since))
        return arena_printf(arena, "%s were not recorded: only .NET %ld and later report them",
                            noun, way.since);
    if (was_asked_for(trace, topic))
        return arena_printf(arena, "either no %s happened, or this runtime does not report them",
                            noun);
    const char *advice =
        arena_printf(arena, "record with `clrlens collect --profile %s`", topics[topic].profile);
    if (slice_starts(names_slice(trace->names, trace->os), "Windows"))
        advice = arena_printf(arena, "%s, or on Windows with the provider %s:0x%llX:%u", advice,
                              topics[topic].provider, (unsigned long long)way.keyword, way.level);
    return arena_printf(arena,
                        recorded == RECORDED_NO
                            ? "%s were not recorded; %s"
                            : "%s were not recorded, or none happened: the trace does not say; %s",
                        noun, advice);
}
