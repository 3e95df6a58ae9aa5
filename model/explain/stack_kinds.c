#include "model/explain/stack_kinds.h"

#include "model/runtime/topics.h"
#include "model/trace/frame_roles.h"

#define STARTS_TRACING "System.Diagnostics.Tracing.EventSource.Initialize"

static StackKind kind_of_method(const Trace *trace, const Method *method)
{
    static const struct {
        const char *start;
        Spent spent;
    } known[] = {
        {"System.Runtime.EH.", SPENT_THROWING},
        {"System.Runtime.ExceptionServices.", SPENT_THROWING},
        {"System.Exception.", SPENT_THROWING},
        {"IL_Throw", SPENT_THROWING},
        {"System.GC.Collect", SPENT_GC},
        {"System.GC.WaitForPendingFinalizers", SPENT_GC},
    };
    Slice name = names_slice(trace->names, method->name);
    Slice module = names_slice(trace->names, method->module);
    if (slice_starts(module, "libclrjit") || slice_starts(module, "clrjit"))
        return (StackKind){.spent = SPENT_JIT};
    if (frame_takes_lock(name))
        return (StackKind){.spent = SPENT_LOCK};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_starts(name, known[i].start))
            return (StackKind){.spent = known[i].spent};
    return (StackKind){SPENT_CPU, .is_left_out = slice_is(module, "runtime") ||
                                                 slice_starts(name, STARTS_TRACING)};
}

static bool has_events(const Trace *trace, Topic topic, unsigned recorded)
{
    return (recorded >> topic & 1) && topic_recorded(trace, topic) == RECORDED_YES;
}

StackKind *stack_kinds_new(const Trace *trace, const StackFacts *facts, unsigned recorded)
{
    StackKind *by_method = xcalloc(trace->methods.count + 1, sizeof *by_method);
    for (size_t i = 0; i < trace->methods.count; i++)
        by_method[i] = kind_of_method(trace, &trace->methods.items[i]);
    bool has_locks = has_events(trace, TOPIC_LOCKS, recorded);
    bool has_waits = has_events(trace, TOPIC_WAITS, recorded);
    const StackNode *nodes = trace->stacks.nodes.items;
    StackKind *kinds = xcalloc(trace->stacks.nodes.count + 1, sizeof *kinds);
    for (StackId id = 1; id < trace->stacks.nodes.count; id++) {
        MethodId method = trace->versions.items[nodes[id].version].method;
        /* A catch block runs below the frames that dispatch its exception. */
        StackKind kind = facts[id].mine == method ? (StackKind){0} : kinds[nodes[id].caller];
        kind.spent = kind.spent == SPENT_CPU ? by_method[method].spent : kind.spent;
        kind.is_left_out |= by_method[method].is_left_out;
        bool is_reported = kind.spent == SPENT_LOCK ? has_locks : has_waits;
        kind.holds_up_work = facts[id].in_handler && !(facts[id].in_reported_wait && is_reported);
        kinds[id] = kind;
    }
    free(by_method);
    return kinds;
}

StackId *stack_kinds_callers(const Trace *trace, const StackFacts *facts)
{
    StackId *callers = xcalloc(trace->stacks.nodes.count + 1, sizeof *callers);
    for (StackId id = 1; id < trace->stacks.nodes.count; id++) {
        StackId caller = trace->stacks.nodes.items[id].caller;
        bool starts_anew = facts[id].resumed != facts[caller].resumed || facts[id].is_pipeline;
        callers[id] = facts[id].loop_starter ? facts[id].loop_starter
                      : starts_anew          ? EMPTY_STACK
                                             : caller;
    }
    return callers;
}
