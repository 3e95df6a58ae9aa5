#include "model/study/check.h"

static const struct {
    const char *name, *purpose;
} kinds[] = {
    [CHECK_BUILDS] = {"builds", "Every replicate comes from a build with a hash of its own"},
    [CHECK_SYMBOLS] = {"symbols", "The names come from the build that ran"},
    [CHECK_SCOPE] = {"scope", "The thread and the interval are explicit, and valid"},
    [CHECK_UNKNOWN] = {"unknown", "Few samples are unresolved, ambiguous or lost"},
    [CHECK_SHARE] = {"share", "The center's self share is above the minimum"},
    [CHECK_CHAIN] = {"chain", "An IL2CPP center resolves from managed method to disassembly"},
    [CHECK_DUTY] = {"duty", "A known function's share rises with its duty level"},
    [CHECK_BRANCH] = {"branch", "The branch counter moves when branches are hard to predict"},
    [CHECK_MEMORY] = {"memory", "The memory counter moves when the data is far apart"},
    [CHECK_SENSITIVITY] = {"sensitivity", "Delays injected into the center slow the target"},
    [CHECK_SENTINELS] = {"sentinels", "Those delays leave the other workloads as they were"},
    [CHECK_OBSERVER] = {"observer", "The profiler barely changes the workload's time"},
};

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
