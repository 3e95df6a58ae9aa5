#include "loaders/perfview/saved_stacks.h"

#include <math.h>

#include "loaders/io/local_number.h"
#include "loaders/io/scan.h"
#include "model/core/number.h"

void saved_stacks_step(SavedStacks *stacks, StackWalk *walk, Slice frame, CodeKind tier)
{
    if (walk->stack == EMPTY_STACK && slice_starts(frame, "Thread (") && slice_has(frame, " CPU="))
        stacks->names_cpu_threads = true;
    stack_walk_step(&stacks->export, walk, frame, tier);
}

bool saved_stacks_number(const char *name, const char *text, double *value, Error *error)
{
    LocalNumber number;
    Slice digits = slice_trim(slice_of(text));
    if (!local_number_parse(digits, NUMBER_ANY, &number))
        return error_set(error, "%s is '%.*s', which is not a number; save the stacks again", name,
                         EXCERPT(digits));
    if (slice_has(digits, ",") && islessgreater(number.by_mark[0], number.by_mark[1]))
        return error_set(error,
                         "%s is '%.*s', which is ambiguous; write it with a decimal point and no "
                         "thousands separators",
                         name, EXCERPT(digits));
    *value = number.by_mark[isnan(number.by_mark[DECIMAL_POINT]) ? DECIMAL_COMMA : DECIMAL_POINT];
    return true;
}

bool saved_stacks_add(SavedStacks *stacks, StackWalk walk, double time_ms, double metric,
                      Error *error)
{
    int64_t time = 0;
    if (metric < 0)
        return error_set(error, "the metric is negative, as in a difference of two profiles; save "
                                "each one and compare them with --base");
    if (!(metric < 1e30) || (!isnan(time_ms) && !export_time_from_units(time_ms, NS_PER_MS, &time)))
        return error_set(error, "the time or the metric is too large; save the stacks again");
    if (stacks->count++ == 0)
        stacks->first_metric = metric;
    stacks->idle_count += walk.idle;
    stacks->metrics_differ |= metric != stacks->first_metric;
    stacks->lacks_times |= isnan(time_ms) != 0;
    stack_walk_add_sample(&stacks->export, walk, time, metric);
    return true;
}

bool saved_stacks_finish(SavedStacks *stacks, bool ok)
{
    Export *export = &stacks->export;
    Trace *trace = export->trace;
    trace->has_stacks = true;
    if (stacks->count && !stacks->lacks_times)
        export_settle_times(export, false);
    /* The file does not name its metric. CPU stacks give each sample the sampling interval. */
    if (stacks->names_cpu_threads && !stacks->metrics_differ) {
        trace->ranked->kind = MEASURE_CPU;
        samples_forget_weights(&trace->ranked->samples);
        export->idle = (double)stacks->idle_count;
    } else if (trace->ranked->samples.weight) {
        trace->ranked->unit = UNIT_UNKNOWN;
    }
    return export_finish(export, ok);
}
