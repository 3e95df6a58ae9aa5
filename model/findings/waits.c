#include "model/findings/waits.h"

#include <math.h>

bool waits_is_below(const Trace *trace, StackId stack, const char *start)
{
    for (; stack; stack = trace->stacks.nodes.items[stack].caller) {
        const Method *method = trace_method_of(trace, trace->stacks.nodes.items[stack].version);
        if (slice_starts(names_slice(trace->names, method->name), start))
            return true;
    }
    return false;
}

bool waits_should_end_soon(const Examination *exam, StackId stack)
{
    const StackFacts *facts = &exam->sites.stacks[stack];
    return facts->on_pool && facts->in_reported_wait &&
           (waits_is_below(exam->trace, stack, "Microsoft.AspNetCore.Server.") ||
            waits_is_below(exam->trace, stack, "System.Threading.Tasks.Task.SpinThenBlockingWait"));
}

void waits_add_to_time(Diagnosis *diagnosis, TimePart part, double ns)
{
    Account *time = &diagnosis->time;
    for (size_t i = 0; i < diagnosis->findings.count; i++)
        diagnosis->findings.items[i].share *= time->total / (time->total + ns);
    if (part != PART_OTHER)
        time->ns[part] = fmax(time->ns[part], 0) + ns;
    time->total += ns;
}

const char *waits_name_blocking_call(Examination *exam, MethodId callee)
{
    if (callee == NO_ID)
        return "";
    const char *name = sites_short_name(&exam->sites, callee, exam->arena);
    /* Inlining can leave only a helper of .Result or .Wait(), whose name nobody knows. */
    Slice called = slice_of(name);
    bool is_of_task = slice_starts(called, "TaskAwaiter") ||
                      slice_starts(called, "Task.Internal") || slice_starts(called, "Task<");
    return is_of_task ? " on a task" : arena_printf(exam->arena, " in %s", name);
}
