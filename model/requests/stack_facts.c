#include "model/requests/stack_facts.h"

#include "model/runtime/topics.h"
#include "model/trace/frame_roles.h"
#include "model/trace/user_code.h"

enum {
    IS_PLUMBING = 1,
    IS_POOL = 2,
    IS_SERVER = 4,
    IS_HANDLER = 8,
    IS_STATE_MACHINE = 16,
    RESUMES = 32,
    REPORTS_WAITS = 64,
    IS_PIPELINE = 128,
    IS_LIBRARY = 256,
    TAKES_LOCK = 512,
    ENCODES_STREAMS = 1024,
};

static unsigned traits_of(const Trace *trace, const Method *method)
{
    static const struct {
        const char *prefix;
        unsigned traits;
    } known[] = {
        {"System.Threading.PortableThreadPool.WorkerThread.", IS_PLUMBING | IS_POOL},
        {"System.Threading.ThreadPoolWorkQueue.Dispatch", IS_PLUMBING | IS_POOL},
        {"System.Threading.ExecutionContext.Run", IS_PLUMBING | RESUMES},
        {"System.Threading.Thread.Join", IS_PLUMBING | REPORTS_WAITS},
        {"System.Threading.Thread.", IS_PLUMBING},
        {"System.Threading.Spin", IS_PLUMBING}, /* these sleep, which has no event */
        {"System.Threading.", IS_PLUMBING | REPORTS_WAITS},
        {"System.Runtime.CompilerServices.", IS_PLUMBING},
        {"System.Diagnostics.Tracing.", IS_PLUMBING},
        {"System.Net.Http.HttpTelemetry.", IS_PLUMBING},
        {"Interop.", IS_PLUMBING},
        {"System.", 0},
        {"Microsoft.AspNetCore.Server.", IS_SERVER},
        {"Microsoft.AspNetCore.Hosting.", 0},
    };
    if (method->kind != METHOD_MANAGED)
        return IS_PLUMBING | (trace_is_marker(trace, method, MARKER_CUT_STACK) ? IS_POOL : 0);
    Slice name = names_slice(trace->names, method->name);
    if (frame_is_il_stub(name))
        return IS_PLUMBING;
    if (slice_starts(name, "System.Runtime.CompilerServices.") &&
        slice_find(name, "StateMachineBox") < name.len &&
        !slice_starts(slice_from(name, method->parts.member), "GetStateMachineBox"))
        return IS_PLUMBING | RESUMES;
    unsigned traits =
        slice_starts(slice_from(name, method->parts.member), "MoveNext") ? IS_STATE_MACHINE : 0;
    traits |= frame_takes_lock(name) ? TAKES_LOCK : 0;
    traits |=
        slice_starts(name, "System.IO.Compression.") || slice_starts(name, "System.Net.Security.")
            ? ENCODES_STREAMS
            : 0;
    traits |= frame_is_request_pipeline(trace, method) ? IS_PIPELINE : 0;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_starts(name, known[i].prefix))
            return traits | known[i].traits;
    return traits | IS_HANDLER;
}

/* Of code that is not the user's. Every request passes through these, whatever it does. */
static bool is_chosen_library(const Trace *trace, const Method *method)
{
    static const char *const common[] = {"Microsoft.AspNetCore.", "System.Private.CoreLib",
                                         "System.Net.Sockets", "System.IO.Pipelines",
                                         "System.Collections"};
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (slice_starts(names_slice(trace->names, method->module), common[i]))
            return false;
    return method->kind == METHOD_MANAGED && !method->dynamic && method->module;
}

StackFacts *stack_facts_new(const Trace *trace)
{
    unsigned *traits = xmalloc(trace->methods.count + 1, sizeof *traits);
    for (size_t i = 0; i < trace->methods.count; i++)
        traits[i] = traits_of(trace, &trace->methods.items[i]) |
                    (is_chosen_library(trace, &trace->methods.items[i]) ? IS_LIBRARY : 0);
    bool *is_mine = user_code_methods(trace);
    bool has_locks = topic_recorded(trace, TOPIC_LOCKS) != RECORDED_NO;
    bool has_waits = topic_recorded(trace, TOPIC_WAITS) != RECORDED_NO;
    StackId *starters = user_code_loop_starters(trace);
    const StackNode *nodes = trace->stacks.nodes.items;
    StackFacts *all = xmalloc(trace->stacks.nodes.count + 1, sizeof *all);
    all[EMPTY_STACK] = (StackFacts){NO_ID, NO_ID, NO_ID, .library = NO_ID};
    for (StackId id = 1; id < trace->stacks.nodes.count; id++) {
        StackId outer = nodes[id].caller;
        MethodId method = trace->versions.items[nodes[id].version].method;
        unsigned own = traits[method];
        StackFacts facts = all[outer];
        if (own & IS_STATE_MACHINE && outer &&
            traits[trace->versions.items[nodes[outer].version].method] & RESUMES)
            facts = (StackFacts){method,
                                 NO_ID,
                                 NO_ID,
                                 NO_ID,
                                 .on_pool = facts.on_pool,
                                 .in_server = (own & IS_SERVER) != 0};
        facts.is_pipeline = (own & IS_PIPELINE) != 0;
        facts.mine = is_mine[method] ? method : facts.is_pipeline ? NO_ID : facts.mine;
        facts.loop_starter = starters[id];
        if (starters[id])
            facts.mine = trace->versions.items[nodes[starters[id]].version].method;
        if (facts.mine != NO_ID || facts.is_pipeline)
            facts.library = NO_ID;
        else if (own & IS_LIBRARY &&
                 (facts.library == NO_ID ||
                  (own & ENCODES_STREAMS && !(traits[facts.library] & ENCODES_STREAMS))))
            facts.library = method;
        facts.caller = own & IS_PLUMBING ? facts.caller : method;
        facts.on_pool |= (own & IS_POOL) != 0;
        facts.in_handler |= (own & IS_HANDLER) != 0;
        facts.in_reported_wait =
            own & IS_PLUMBING && (own & REPORTS_WAITS || facts.in_reported_wait);
        facts.in_lock_wait = own & IS_PLUMBING && (own & TAKES_LOCK || facts.in_lock_wait);
        facts.has_wait_event =
            facts.in_reported_wait && (facts.in_lock_wait ? has_locks : has_waits);
        all[id] = facts;
    }
    free(starters);
    free(is_mine);
    free(traits);
    return all;
}

NameId stack_facts_library_name(const Trace *trace, MethodId library)
{
    static const char *const families[] = {"Microsoft.Extensions.Logging",
                                           "Microsoft.Extensions.DependencyInjection",
                                           "Microsoft.EntityFrameworkCore",
                                           "Microsoft.IdentityModel",
                                           "OpenTelemetry",
                                           "Serilog",
                                           "NLog"};
    NameId module = trace->methods.items[library].module;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (slice_starts(names_slice(trace->names, module), families[i]))
            return names_intern(trace->names, slice_of(families[i]));
    return module;
}

StackId stack_facts_last_to_resume(const Trace *trace, const StackFacts *facts, StackId end)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    StackId found = EMPTY_STACK;
    for (StackId at = end; at != EMPTY_STACK; at = nodes[at].caller)
        if (facts[at].resumed != facts[nodes[at].caller].resumed &&
            facts[at].resumed == facts[at].mine)
            found = at;
    return found;
}
