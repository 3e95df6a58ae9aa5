#include "model/study/check.h"

static const struct {
    const char *name, *title, *purpose;
} kinds[] = {
    [CHECK_BUILDS] = {"builds", "Separate builds",
                      "Each trace is of a separate build, so one lucky code layout cannot decide"},
    [CHECK_SYMBOLS] = {"symbols", "Right symbols",
                       "The function names come from the build that ran"},
    [CHECK_SCOPE] = {"scope", "Thread and time",
                     "Each trace names the thread and the time range to count"},
    [CHECK_UNKNOWN] = {"unknown", "Unnamed samples",
                       "Few samples are unresolved, ambiguous or lost"},
    [CHECK_SHARE] =
        {"share", "Function's cost",
         "The function's self cost is above the minimum, with its whole confidence interval"},
    [CHECK_CHAIN] = {"chain", "IL2CPP source",
                     "An IL2CPP method can be followed to its C++ lines and instructions"},
    [CHECK_DUTY] =
        {"duty", "Profiler test",
         "The profiler works: a test function that is given more work gets more samples"},
    [CHECK_BRANCH] = {"branch", "Branch counter",
                      "The branch counter rises when branches are hard to predict"},
    [CHECK_MEMORY] = {"memory", "Memory counter",
                      "The memory counter rises when the data is far apart"},
    [CHECK_SENSITIVITY] =
        {"sensitivity", "Injected delay",
         "A delay injected into the function slows the workload, so its time matters"},
    [CHECK_SENTINELS] = {"sentinels", "Other workloads",
                         "The injected delay does not slow workloads that never run the function"},
    [CHECK_OBSERVER] = {"observer", "Profiler's cost",
                        "The profiler barely changes the workload's time"},
};

const char *check_title(CheckKind kind)
{
    return kinds[kind].title;
}

const char *check_name(CheckKind kind)
{
    return kinds[kind].name;
}

const char *check_purpose(CheckKind kind)
{
    return kinds[kind].purpose;
}

void check_settle(Check *check, Arena *arena, Status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    check->status = status;
    check->figures = arena_vprintf(arena, format, args);
    va_end(args);
}

void check_note(Check *check, Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    ARRAY_PUSH(check->notes, arena_vprintf(arena, format, args));
    va_end(args);
}

Verdict check_verdict(const Check *check, CheckKind kind, Arena *arena)
{
    return (Verdict){arena_printf(arena, "attribution.%s", check_name(kind)), check->status,
                     check->figures};
}
