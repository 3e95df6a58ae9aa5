#include "model/analysis/tally.h"

#include "model/analysis/frame_roles.h"

static FrameRole leaf_role(const Trace *trace, uint8_t *roles, StackId stack)
{
    MethodId method = trace->versions.items[trace->stacks.nodes.items[stack].version].method;
    if (!roles[method])
        roles[method] = (uint8_t)frame_role(trace, &trace->methods.items[method]);
    return roles[method];
}

Tally tally_samples(const Trace *trace, const Scope *scope, bool raw)
{
    size_t stack_count = trace->stacks.nodes.count;
    Tally tally = {.work = xcalloc(stack_count, sizeof(double)),
                   .waits = xcalloc(stack_count, sizeof(double))};
    /* At first `waits` holds every sample that was outside managed code. */
    double *const by_state[] = {[SAMPLE_RUNNING] = tally.work,
                                [SAMPLE_EXTERNAL] = tally.waits,
                                [SAMPLE_ERROR] = tally.waits};
    const Samples *samples = &trace->samples;
    for (size_t i = 0; i < samples->count; i++)
        if (scope->threads[samples->thread[i]] && scope_has_time(scope, samples->time[i]))
            by_state[samples->state[i]][samples->stack[i]] += samples_weight(samples, i);

    bool adjusts = !raw && trace->sampler != SAMPLER_CPU;
    uint8_t *roles = xcalloc(trace->methods.count, 1);
    for (StackId stack = 1; stack < stack_count; stack++) {
        if (tally.work[stack] == 0 && tally.waits[stack] == 0)
            continue;
        FrameRole role = adjusts ? leaf_role(trace, roles, stack) : FRAME_WORK;
        if (role != FRAME_WAIT) {
            tally.external += tally.waits[stack];
            tally.work[stack] += tally.waits[stack];
            tally.waits[stack] = 0;
        }
        tally.total_work += tally.work[stack];
        tally.total_waits += tally.waits[stack];
        StackId charged = stack;
        while (role == FRAME_GC_POLL && trace->stacks.nodes.items[charged].caller != EMPTY_STACK) {
            charged = trace->stacks.nodes.items[charged].caller;
            role = leaf_role(trace, roles, charged);
        }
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
    *tally = (Tally){0};
}
