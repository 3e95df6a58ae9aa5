#include "model/cost/tally.h"

#include "model/trace/frame_roles.h"

/* The role of each stack's innermost frame. A poll on the way out of a wait is part of the wait. */
static uint8_t *leaf_roles(const Trace *trace, bool raw)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    uint8_t *by_stack = xcalloc(trace->stacks.nodes.count, 1);
    if (raw || trace->sampler == SAMPLER_CPU)
        return by_stack;
    uint8_t *by_method = xcalloc(trace->methods.count, 1);
    for (size_t stack = 1; stack < trace->stacks.nodes.count; stack++) {
        MethodId method = trace->versions.items[nodes[stack].version].method;
        if (!by_method[method])
            by_method[method] = (uint8_t)frame_role(trace, &trace->methods.items[method]);
        uint8_t caller = by_stack[nodes[stack].caller];
        bool joins_caller =
            caller == FRAME_SPIN || (caller == FRAME_WAIT && by_method[method] == FRAME_GC_POLL);
        by_stack[stack] = joins_caller ? caller : by_method[method];
    }
    free(by_method);
    return by_stack;
}

static void add_samples(Tally *tally, const Trace *trace, const Scope *scope, const uint8_t *roles)
{
    const Samples samples = trace->samples;
    double steps_per_ns = TIMELINE_STEPS / ((double)MAX(trace->duration, 0) + 1);
    for (size_t i = 0; i < samples.count; columns_pass(++i)) {
        uint32_t thread = samples.thread[i];
        if (!scope->threads[thread])
            continue;
        StackId stack = samples.stack[i];
        double weight = samples_weight(&samples, i);
        double step = (double)samples.time[i] * steps_per_ns;
        WorkAndWaits *moment = &tally->timeline[step <= 0               ? 0
                                                : step < TIMELINE_STEPS ? (int)step
                                                                        : TIMELINE_STEPS - 1];
        /* The sample's type is no guide: a thread that wakes while the sampler holds the runtime
         * is typed Managed, and some runtimes type every sample External. */
        bool waiting = roles[stack] == FRAME_WAIT || roles[stack] == FRAME_SPIN;
        *(waiting ? &moment->waits : &moment->work) += weight;
        if (scope_has_time(scope, samples.time[i])) {
            (waiting ? tally->waits : tally->work)[stack] += weight;
            *(waiting ? &tally->by_thread[thread].waits : &tally->by_thread[thread].work) += weight;
        }
    }
}

Tally tally_samples(const Trace *trace, const Scope *scope, bool raw)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    size_t stack_count = trace->stacks.nodes.count;
    Tally tally = {.work = xcalloc(stack_count, sizeof(double)),
                   .waits = xcalloc(stack_count, sizeof(double)),
                   .by_thread = xcalloc(trace->threads.count, sizeof(WorkAndWaits)),
                   .timeline = xcalloc(TIMELINE_STEPS, sizeof(WorkAndWaits))};
    uint8_t *roles = leaf_roles(trace, raw);
    add_samples(&tally, trace, scope, roles);
    for (StackId stack = 1; stack < stack_count; stack++) {
        tally.total_work += tally.work[stack];
        tally.total_waits += tally.waits[stack];
        StackId charged = stack;
        while (roles[charged] == FRAME_GC_POLL && nodes[charged].caller != EMPTY_STACK)
            charged = nodes[charged].caller;
        if (charged != stack) {
            tally.polled += tally.work[stack];
            tally.work[charged] += tally.work[stack];
            tally.work[stack] = 0;
        }
    }
    free(roles);
    return tally;
}

void tally_free(Tally *tally)
{
    free(tally->work);
    free(tally->waits);
    free(tally->by_thread);
    free(tally->timeline);
    *tally = (Tally){0};
}
