#include "model/findings/cpu_use.h"

#include <math.h>

#include "model/trace/frame_roles.h"

enum { USE_OF_CALLER = USE_COUNT, USE_BACKGROUND_GC, USE_BACKGROUND_JIT };

static bool starts_with_any(Slice name, const char *const *starts)
{
    while (*starts && !slice_starts(name, *starts))
        starts++;
    return *starts != NULL;
}

static uint8_t use_of_method(const Trace *trace, const Method *method)
{
    static const char *const throwing[] = {"System.Runtime.EH.",
                                           "System.Runtime.ExceptionServices.",
                                           "System.Runtime.StackFrameIterator.",
                                           "System.Diagnostics.StackTrace.",
                                           "System.ThrowHelper.",
                                           "System.Number.Throw",
                                           NULL};
    Slice name = names_slice(trace->names, method->name);
    Slice module = names_slice(trace->names, method->module);
    module = slice_from(module, slice_starts(module, "lib") ? 3 : 0);
    module = slice_until(module, slice_find(module, "."));
    if (slice_is(name, "[background GC thread]"))
        return USE_BACKGROUND_GC;
    if (slice_is(name, "[background JIT thread]"))
        return USE_BACKGROUND_JIT;
    if (method->kind != METHOD_MANAGED)
        return slice_is(module, "clrjit")               ? USE_JIT
               : frame_is_native_runtime(trace, method) ? USE_RUNTIME
                                                        : USE_OF_CALLER;
    if (starts_with_any(name, throwing))
        return USE_EXCEPTIONS;
    return frame_role(trace, method) == FRAME_WAIT ? USE_SPINNING : USE_WORK;
}

/* A use holds for all that is called in it, until the user's code runs again. */
static uint8_t *uses_by_stack(const SiteIndex *index)
{
    const Trace *trace = index->trace;
    const StackNode *nodes = trace->stacks.nodes.items;
    uint8_t *by_method = xcalloc(trace->methods.count, 1);
    uint8_t *by_stack = xcalloc(trace->stacks.nodes.count, 1);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        MethodId method = trace->versions.items[nodes[stack].version].method;
        if (!by_method[method])
            by_method[method] = (uint8_t)(1 + use_of_method(trace, &trace->methods.items[method]));
        uint8_t own = (uint8_t)(by_method[method] - 1);
        uint8_t outer = by_stack[nodes[stack].caller];
        bool holds = own == USE_OF_CALLER || (outer != USE_WORK && outer != USE_RUNTIME);
        by_stack[stack] = index->stacks[stack].mine == method ? USE_WORK : holds ? outer : own;
    }
    free(by_method);
    return by_stack;
}

/* The parts of the scope in which its process was paused. */
static TimeRanges paused_ranges(const Trace *trace, const Scope *scope)
{
    TimeRanges ranges = {0};
    uint32_t process = scope_sole_process(scope, trace);
    for (size_t i = 0; i < trace->gc.pauses.count; i++) {
        const GcPause *pause = &trace->gc.pauses.items[i];
        if (pause->process == process && scope_has_time(scope, pause->from) &&
            scope_has_time(scope, pause->to) &&
            (!ranges.count || pause->from > ARRAY_LAST(ranges).to))
            ARRAY_PUSH(ranges, (TimeRange){pause->from, pause->to});
    }
    return ranges;
}

/* The runtime's sampler has no fixed pace, but it takes each thread at every tick. */
static double ns_per_tick(const Trace *trace)
{
    typedef struct {
        int64_t first, last;
        size_t count;
    } Sampled;
    Sampled *threads = xcalloc(trace->threads.count, sizeof *threads);
    Sampled most = {0};
    FOR_EACH_SAMPLE (sample, &trace->ranked->samples) {
        Sampled *thread = &threads[sample.thread];
        *thread =
            (Sampled){thread->count ? thread->first : sample.time, sample.time, thread->count + 1};
    }
    for (size_t i = 0; i < trace->threads.count; i++)
        most = threads[i].count > most.count ? threads[i] : most;
    free(threads);
    return most.last > most.first ? (double)(most.last - most.first) / (double)(most.count - 1)
                                  : NAN;
}

static double ns_per_weight(const Trace *trace)
{
    const Measure *measure = trace->ranked;
    if (measure->event || (measure->unit != UNIT_MS && measure->unit != UNIT_SAMPLE))
        return NAN;
    return measure->unit == UNIT_MS                                   ? NS_PER_MS
           : measure->interval                                        ? (double)measure->interval
           : measure->kind == MEASURE_THREAD_TIME && trace->has_times ? ns_per_tick(trace)
                                                                      : NAN;
}

CpuUses cpu_uses_of(SiteIndex *index, const Scope *scope)
{
    const Trace *trace = index->trace;
    size_t count = trace->stacks.nodes.count;
    CpuUses uses = {cost_profile(trace, trace->ranked, scope, (ProfileRules){.is_brief = true}),
                    .ns_per_weight = ns_per_weight(trace)};
    Scope paused = {.threads = scope->threads, .ranges = paused_ranges(trace, scope)};
    CostProfile in_pauses = {0};
    if (paused.ranges.count && trace->ranked->kind == MEASURE_CPU)
        in_pauses = cost_profile(trace, trace->ranked, &paused, (ProfileRules){.is_brief = true});
    uses.in_pauses = in_pauses.total_work;
    uint8_t *use_by_stack = uses_by_stack(index);
    for (CpuUse use = 0; use < USE_COUNT; use++)
        uses.by_stack[use] = xcalloc(count, sizeof(double));
    for (StackId stack = 1; stack < count; stack++) {
        double weight = uses.profile.work[stack] - (in_pauses.work ? in_pauses.work[stack] : 0);
        if (use_by_stack[stack] == USE_BACKGROUND_GC)
            uses.in_background_gc += weight;
        else if (use_by_stack[stack] == USE_BACKGROUND_JIT)
            uses.in_background_jit += weight;
        else
            uses.by_stack[use_by_stack[stack]][stack] = weight;
    }
    for (CpuUse use = 0; use < USE_COUNT; use++)
        uses.sites[use] = sites_of_stacks(index, uses.by_stack[use]);
    free(use_by_stack);
    cost_profile_free(&in_pauses);
    ARRAY_FREE(paused.ranges);
    return uses;
}

void cpu_uses_free(CpuUses *uses)
{
    cost_profile_free(&uses->profile);
    for (CpuUse use = 0; use < USE_COUNT; use++) {
        free(uses->by_stack[use]);
        ARRAY_FREE(uses->sites[use]);
    }
}

double cpu_uses_time(const CpuUses *uses, CpuUse use, CenterId site)
{
    return isnan(uses->ns_per_weight)
               ? 0
               : uses->ns_per_weight * sites_weight_of(&uses->sites[use], site);
}

double cpu_uses_below_own_code(const CpuUses *uses, const SiteIndex *index)
{
    double work = 0;
    for (StackId stack = 1; stack < index->trace->stacks.nodes.count; stack++)
        for (CpuUse use = 0; index->stacks[stack].mine != NO_ID && use < USE_COUNT; use++)
            work += uses->by_stack[use][stack];
    return work * uses->ns_per_weight;
}
