#include "model/requests/inferred_awaits.h"

#include <math.h>

#include "model/core/number.h"

static InferredAwaits find_gaps(const Trace *trace, const Scope *scope, const StackFacts *facts)
{
    InferredAwaits gaps = {0};
    int64_t last = TIME_UNKNOWN;
    FOR_EACH_SAMPLE (sample, &trace->ranked->samples) {
        if (facts[sample.stack].mine == NO_ID || !scope_has_sample(scope, &sample))
            continue;
        double ran = sample.weight * (double)trace->ranked->interval;
        /* One stop by ptrace gives several samples. */
        if (gaps.count && ARRAY_LAST(gaps).span.to == sample.time)
            ARRAY_LAST(gaps).span.time -= ran;
        StackId resumed = last != TIME_UNKNOWN && (double)sample.time - (double)last > 2 * ran
                              ? stack_facts_last_to_resume(trace, facts, sample.stack)
                              : EMPTY_STACK;
        if (resumed) {
            ThreadTimes times = thread_times_between(&trace->threads.items[sample.thread].readings,
                                                     last, sample.time);
            double time = (double)sample.time - (double)last - ran - (double)times.runnable;
            ARRAY_PUSH(gaps, (InferredAwait){{NO_ID, last, sample.time, time, THREAD_AWAITS},
                                             .stack = resumed});
        }
        last = MAX(last, sample.time);
    }
    return gaps;
}

/* An async method that blocks leaves gaps too. Short waits are sampled in lumps, so only the sums
 * can be compared. */
static void take_out_blocking(const Trace *trace, const Scope *scope, const StackFacts *facts,
                              InferredAwaits *gaps)
{
    struct {
        double in_gaps, blocked;
    } *by_method = xcalloc(trace->methods.count, sizeof *by_method);
    for (InferredAwait *gap = gaps->items; gap < ARRAY_END(*gaps); gap++) {
        gap->span.time = fmax(gap->span.time, 0);
        by_method[facts[gap->stack].resumed].in_gaps += gap->span.time;
    }
    FOR_EACH_SAMPLE (sample, &trace_events_measure(trace, MEASURE_BLOCKED)->samples) {
        StackId resumed = scope_has_sample(scope, &sample)
                              ? stack_facts_last_to_resume(trace, facts, sample.stack)
                              : EMPTY_STACK;
        if (resumed)
            by_method[facts[resumed].resumed].blocked += sample.weight * NS_PER_MS;
    }
    size_t kept = 0;
    for (size_t i = 0; i < gaps->count; i++) {
        InferredAwait gap = gaps->items[i];
        MethodId method = facts[gap.stack].resumed;
        if (gap.span.time <= 0 || by_method[method].blocked >= by_method[method].in_gaps)
            continue;
        gap.span.time *= 1 - by_method[method].blocked / by_method[method].in_gaps;
        gaps->items[kept++] = gap;
    }
    gaps->count = kept;
    free(by_method);
}

InferredAwaits inferred_awaits_find(const Trace *trace, const Scope *scope, const StackFacts *facts)
{
    InferredAwaits gaps = trace->own_sampler ? find_gaps(trace, scope, facts) : (InferredAwaits){0};
    if (gaps.count)
        take_out_blocking(trace, scope, facts, &gaps);
    return gaps;
}
