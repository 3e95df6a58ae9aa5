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

/* A JIT shows in its tiers, and CoreCLR had no interpreter before .NET 11. */
static bool shows_a_jit(const Trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++) {
        const Process *process = &trace->processes.items[i];
        if (process->runtime_version && process->runtime != RUNTIME_MONO &&
            strtol(trace_text(trace, process->runtime_version), NULL, 10) < 11)
            return true;
    }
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
    if (trace->pointer_size == 4 && !*os && !shows_a_jit(trace))
        return (Platform){RUN_TIME_EITHER, false, false,
                          "with 4-byte pointers and no OS named, this may be wasm"};
    return (Platform){RUN_TIME_JITTED, false, false, "the platform has a JIT"};
}
