#include "model/analysis/platform.h"

#include <strings.h>

#include "model/core/pattern.h"

static bool names_wasm(const char *name)
{
    Slice text = slice_of(name);
    return pattern_matches("wasm", text) || pattern_matches("browser", text) ||
           pattern_matches("wasi", text);
}

static bool forbids_jit(const char *os)
{
    return strcasecmp(os, "ios") == 0 || strcasecmp(os, "tvos") == 0;
}

/* 0 when the trace names no version. */
static long newest_runtime(const Trace *trace)
{
    long newest = 0;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const char *version = trace_text(trace, trace->processes.items[i].runtime_version);
        newest = MAX(newest, strtol(version, NULL, 10));
    }
    return newest;
}

/* Turning CoreCLR's interpreter on turns tiering off, so a tier rules it out. */
static bool shows_tiers(const Trace *trace)
{
    for (size_t i = 0; i < trace->versions.count; i++)
        if (trace->versions.items[i].kind >= CODE_TIER0 &&
            trace->versions.items[i].kind <= CODE_TIER1)
            return true;
    return false;
}

Platform platform_of(const Trace *trace, const char *stated)
{
    if (stated) {
        bool interprets =
            names_wasm(stated) || forbids_jit(stated) || strcasecmp(stated, "interpreter") == 0;
        return (Platform){interprets ? RUN_TIME_INTERPRETED : RUN_TIME_JITTED, names_wasm(stated),
                          true, "--platform"};
    }
    const char *os = trace_text(trace, trace->os);
    const char *architecture = trace_text(trace, trace->architecture);
    if (names_wasm(os) || names_wasm(architecture))
        return (Platform){RUN_TIME_INTERPRETED, true, false, "the trace names a wasm platform"};
    if (trace->pointer_size == 4 && strcasecmp(os, "Unknown") == 0 &&
        strcasecmp(architecture, "Unknown") == 0)
        return (Platform){RUN_TIME_INTERPRETED, true, false,
                          "4-byte pointers and an unknown OS suggest wasm"};
    if (forbids_jit(os))
        return (Platform){RUN_TIME_INTERPRETED, false, false, "this OS allows no JIT"};
    for (size_t i = 0; i < trace->processes.count; i++)
        if (trace->processes.items[i].runtime == RUNTIME_MONO)
            return (Platform){RUN_TIME_EITHER, false, false,
                              "Mono reports jitted and interpreted code alike"};
    long runtime = newest_runtime(trace);
    if (runtime >= FIRST_WITH_INTERPRETER && !shows_tiers(trace))
        return (Platform){RUN_TIME_EITHER, false, false,
                          "untiered code on .NET 11 or later may be interpreted"};
    if (!runtime && trace->pointer_size == 4 && !*os && !shows_tiers(trace))
        return (Platform){RUN_TIME_EITHER, false, false,
                          "with 4-byte pointers and no OS named, this may be wasm"};
    return (Platform){RUN_TIME_JITTED, false, false, "the platform has a JIT"};
}
