#include "model/explain/pace.h"

#include <math.h>
#include <string.h>

#include "model/core/stats.h"

#define USUAL_TICK_NS 1.25e6

/* By stack. A GC poll has the charge of the caller that its samples were moved to. */
static uint32_t *charges_by_stack(const Run *run, const CostProfile *profile, const Charge *charges,
                                  size_t count)
{
    size_t stacks = run->input->trace->stacks.nodes.count;
    uint32_t *by_stack = xmalloc(stacks, sizeof *by_stack);
    by_stack[EMPTY_STACK] = NO_ID;
    size_t next = 0;
    for (StackId stack = 1; stack < stacks; stack++) {
        bool is_empty = profile->work[stack] == 0 && profile->waits[stack] == 0;
        by_stack[stack] = is_empty ? by_stack[run_caller_of(run, stack)] : NO_ID;
        if (next < count && charges[next].stack == stack)
            by_stack[stack] = (uint32_t)next++;
    }
    return by_stack;
}

static uint32_t busiest_thread(const Trace *trace, const CostProfile *profile)
{
    uint32_t busiest = 0;
    for (uint32_t thread = 1; thread < trace->threads.count; thread++)
        if (profile->by_thread[thread].work > profile->by_thread[busiest].work)
            busiest = thread;
    return busiest;
}

/* A stretch with hardly any samples means that the thread was away, not that the sampler was. */
static double unevenness_of(const double ticks[STRETCHES])
{
    enum { FEWEST_TICKS = 3 };
    double logs[STRETCHES];
    for (size_t i = 0; i < STRETCHES; i++) {
        if (ticks[i] < FEWEST_TICKS)
            return 0;
        logs[i] = log(ticks[i]);
    }
    return sqrt(stats_squares(stats_sort(logs, STRETCHES)) / (STRETCHES - 1));
}

static size_t stretch_of(TimeRange span, int64_t time)
{
    double place = ((double)time - (double)span.from) / ((double)span.to - (double)span.from + 1);
    return (size_t)fmin(place * STRETCHES, STRETCHES - 1);
}

static void widen(TimeRange *span, int64_t time)
{
    *span = (TimeRange){MIN(span->from, time), MAX(span->to, time)};
}

/* Of the sampler's usual pace, a tick in a little over a millisecond. */
static double crowding_of(const double ticks[STRETCHES], TimeRange span)
{
    double expected = ((double)span.to - (double)span.from) / USUAL_TICK_NS;
    double seen = 0;
    for (size_t i = 0; i < STRETCHES; i++)
        seen += ticks[i];
    return expected > seen ? 1 - seen / expected : 0;
}

/* The sampler does not wait for a thread that is outside managed code, or in a GC poll. If that
 * thread has lost its processor, one moment is counted again at every tick. */
static void find_stalls(Run *run, const uint32_t *by_stack, Charge *charges)
{
    enum { LONGEST_STALL = 40 };
    typedef struct {
        StackId stack;
        unsigned length;
    } Stall;
    const Trace *trace = run->input->trace;
    const Samples *samples = &trace->ranked->samples;
    /* Some runtimes type every sample as outside. */
    if (!memchr(samples->state, SAMPLE_RUNNING, samples->count))
        return;
    Stall *by_thread = xcalloc(trace->threads.count, sizeof *by_thread);
    FOR_EACH_SAMPLE (sample, samples) {
        Stall *stall = &by_thread[sample.thread];
        StackId stack = sample.stack;
        bool polls = by_stack[stack] != NO_ID && charges[by_stack[stack]].stack != stack;
        bool goes_on = (polls || sample.state == SAMPLE_EXTERNAL) && stack == stall->stack;
        *stall = (Stall){stack, goes_on ? MIN(stall->length + 1, (unsigned)LONGEST_STALL) : 0};
        if (by_stack[stack] == NO_ID || !run->scope.threads[sample.thread] ||
            !scope_has_time(&run->scope, sample.time))
            continue;
        /* Over a stall of n samples these add up to n * n - n. */
        charges[by_stack[stack]].stalls += 2 * (float)stall->length;
        run->stalls += 2 * (double)stall->length;
        charges[by_stack[stack]].polls += polls && goes_on ? 1 : 0;
        run->polls += polls && goes_on;
    }
    free(by_thread);
}

void pace_measure(Run *run, const CostProfile *profile, Charge *charges, size_t count)
{
    const Trace *trace = run->input->trace;
    const Samples *samples = &trace->ranked->samples;
    if (trace->ranked->kind != MEASURE_THREAD_TIME || !trace->has_times)
        return;
    uint32_t *by_stack = charges_by_stack(run, profile, charges, count);
    uint32_t thread = busiest_thread(trace, profile);
    TimeRange worked = {TIME_NEVER, TIME_UNKNOWN};
    TimeRange lived = worked;
    FOR_EACH_SAMPLE (sample, samples) {
        if (by_stack[sample.stack] == NO_ID || !run->scope.threads[sample.thread] ||
            !scope_has_time(&run->scope, sample.time))
            continue;
        widen(&worked, sample.time);
        if (sample.thread == thread)
            widen(&lived, sample.time);
    }
    double ticks[STRETCHES] = {0};
    FOR_EACH_SAMPLE (sample, samples) {
        int64_t time = sample.time;
        uint32_t charge = by_stack[sample.stack];
        if (sample.thread == thread && time >= lived.from && time <= lived.to)
            ticks[stretch_of(lived, time)]++;
        if (charge == NO_ID || !run->scope.threads[sample.thread] ||
            !scope_has_time(&run->scope, time))
            continue;
        charges[charge].by_stretch[stretch_of(worked, time)] += (float)sample.weight;
        run->by_stretch[stretch_of(worked, time)] += sample.weight;
    }
    run->unevenness = unevenness_of(ticks);
    run->crowding = crowding_of(ticks, lived);
    find_stalls(run, by_stack, charges);
    free(by_stack);
}
