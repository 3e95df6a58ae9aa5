#include "model/bench/bench.h"

#include <math.h>
#include <string.h>

void bench_report_free(BenchReport *report)
{
    if (!report)
        return;
    ARRAY_FREE(report->jobs);
    ARRAY_FREE(report->cases);
    arena_free(&report->arena);
    free(report);
}

static bool may_be_equal(const char *a, const char *b)
{
    return !*a || !*b || strcmp(a, b) == 0;
}

/* A name may end in the clock rate of the moment, as in "AMD EPYC 7763 3.24GHz". */
static Slice processor_model(const BenchReport *report)
{
    Slice name = slice_of(report->processor);
    return slice_ends(name, "GHz") ? slice_until(name, slice_find_last(name, ' ')) : name;
}

bool bench_same_hardware(const BenchReport *a, const BenchReport *b)
{
    return (!*a->processor || !*b->processor ||
            slice_equal(processor_model(a), processor_model(b))) &&
           may_be_equal(a->architecture, b->architecture) &&
           !(a->cores < b->cores || a->cores > b->cores);
}

bool bench_same_machine(const BenchReport *a, const BenchReport *b)
{
    return bench_same_hardware(a, b) && may_be_equal(a->os, b->os);
}

const char *bench_runtime(const BenchReport *report, const BenchJob *job)
{
    return *job->runtime ? job->runtime : report->runtime;
}

const char *bench_setting(BenchSettings settings, const char *name)
{
    for (size_t i = 0; i < settings.count; i++)
        if (strcmp(settings.items[i].name, name) == 0)
            return settings.items[i].value;
    return NULL;
}

BenchLaunch bench_launch_of(const double *values, size_t count)
{
    double *copy = memcpy(xmalloc(count, sizeof *copy), values, count * sizeof *copy);
    Sorted sorted = stats_sort(copy, count);
    BenchLaunch launch = {.values = values,
                          .count = count,
                          .quartile = stats_quantile(sorted, 0.25),
                          .median = stats_quantile(sorted, 0.5),
                          .tail = stats_quantile(sorted, 0.9),
                          .quartile_bounds = stats_quantile_bounds(sorted, 0.25, 0.05),
                          .mean = stats_mean(sorted)};
    free(copy);
    return launch;
}

double bench_launch_time(const BenchLaunch *launch)
{
    return !isnan(launch->quartile) ? launch->quartile
           : !isnan(launch->median) ? launch->median
                                    : launch->mean;
}
