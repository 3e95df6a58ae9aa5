#include "model/trace/platform.h"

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

static long runtime_major(const Trace *trace, size_t process)
{
    return strtol(trace_text(trace, trace->processes.items[process].runtime_version), NULL, 10);
}

/* 0 when the trace names no version. */
static long newest_runtime(const Trace *trace)
{
    long newest = 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        newest = MAX(newest, runtime_major(trace, i));
    return newest;
}

/* In any process, for NO_ID. */
static bool shows_code(const Trace *trace, uint32_t process, CodeKind from, CodeKind to)
{
    for (VersionId id = 0; id < trace->versions.count; id++)
        if (trace->versions.items[id].kind >= from && trace->versions.items[id].kind <= to &&
            (process == NO_ID || trace_method_of(trace, id)->process == process))
            return true;
    return false;
}

/* Why a runtime may have interpreted where a JIT is allowed, or NULL. Turning CoreCLR's interpreter
 * on turns tiering off, so a tier rules it out in that process. */
static const char *interpreter_doubt(const Trace *trace)
{
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        if (trace->processes.items[i].runtime == RUNTIME_MONO)
            return "Mono reports jitted and interpreted code alike";
        if (runtime_major(trace, i) >= FIRST_WITH_INTERPRETER &&
            !shows_code(trace, i, CODE_TIER0, CODE_TIER1))
            return "untiered code on .NET 11 or later may be interpreted";
    }
    return NULL;
}

static Platform infer(const Trace *trace)
{
    if (shows_code(trace, NO_ID, CODE_INTERPRETED, CODE_INTERPRETED))
        return (Platform){RUN_TIME_JITTED, false, false, "the input marks interpreted code"};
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
    if (interpreter_doubt(trace))
        return (Platform){RUN_TIME_EITHER, false, false, interpreter_doubt(trace)};
    if (!newest_runtime(trace) && trace->pointer_size == 4 && !*os &&
        !shows_code(trace, NO_ID, CODE_TIER0, CODE_TIER1))
        return (Platform){RUN_TIME_EITHER, false, false,
                          "with 4-byte pointers and no OS named, this may be wasm"};
    return (Platform){RUN_TIME_JITTED, false, false, "the platform has a JIT"};
}

Platform platform_of(const Trace *trace, const char *stated)
{
    if (!stated)
        return infer(trace);
    if (names_wasm(stated) || forbids_jit(stated) || strcasecmp(stated, "interpreter") == 0)
        return (Platform){RUN_TIME_INTERPRETED, names_wasm(stated), true, "--platform"};
    /* An OS that allows a JIT allows an interpreter too. */
    Platform inferred = infer(trace);
    bool names_os = strcasecmp(stated, "jit") != 0 && strcasecmp(stated, "native") != 0;
    if (names_os && inferred.code == RUN_TIME_EITHER && interpreter_doubt(trace))
        return inferred;
    return (Platform){RUN_TIME_JITTED, false, true, "--platform"};
}
