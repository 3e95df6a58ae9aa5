#include "model/bench/overlap.h"

#include <string.h>

/* Times in whole milliseconds agree by chance, but hardly this many different ones. */
enum { TELLING_VALUES = 5 };

static size_t count_values(const BenchCase *result)
{
    size_t count = 0;
    for (size_t i = 0; i < result->launch_count; i++)
        count += result->launches[i].count;
    return count;
}

/* The first `count` iterations, in run order. The caller frees them. */
static double *first_values(const BenchCase *result, size_t count)
{
    double *values = xmalloc(count, sizeof *values);
    for (size_t i = 0, at = 0; at < count; i++)
        for (size_t n = 0; n < result->launches[i].count && at < count; n++)
            values[at++] = result->launches[i].values[n];
    return values;
}

static bool are_equal(const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

static bool is_telling(const double *values, size_t count)
{
    double seen[TELLING_VALUES];
    size_t different = 0;
    for (size_t i = 0; i < count && different < TELLING_VALUES; i++) {
        size_t at = 0;
        while (at < different && seen[at] != values[i])
            at++;
        seen[at] = values[i];
        different += at == different;
    }
    return different == TELLING_VALUES;
}

static bool share_a_launch(const BenchCase *a, const BenchCase *b)
{
    for (const BenchLaunch *x = a->launches; x < a->launches + a->launch_count; x++)
        for (size_t i = 0; x->count >= TELLING_VALUES && i < b->launch_count; i++)
            if (x->count == b->launches[i].count &&
                are_equal(x->values, b->launches[i].values, x->count) &&
                is_telling(x->values, x->count))
                return true;
    return false;
}

/* A table that was sorted, or that more rows were appended to. */
static bool start_alike(const BenchCase *a, const BenchCase *b)
{
    size_t count = MIN(count_values(a), count_values(b));
    if (count < TELLING_VALUES)
        return false;
    double *x = first_values(a, count);
    double *y = first_values(b, count);
    bool alike = are_equal(stats_sort(x, count).values, stats_sort(y, count).values, count) &&
                 is_telling(x, count);
    free(x);
    free(y);
    return alike;
}

static bool have_one_job(BenchRun a, BenchRun b)
{
    return strcmp(a.result->job->key, b.result->job->key) == 0;
}

static bool runs_overlap(BenchRun a, BenchRun b)
{
    if (!a.result->launch_count || !b.result->launch_count)
        return false;
    bool is_table = a.input->bench->is_table || b.input->bench->is_table;
    /* BenchmarkDotNet's times have too many digits to agree by chance. */
    if (bench_same_run(a, b) && have_one_job(a, b) &&
        (strcmp(a.input->name, b.input->name) == 0 ||
         (!is_table && a.result->least < a.result->most)))
        return true;
    return share_a_launch(a.result, b.result) || (is_table && start_alike(a.result, b.result));
}

const BenchRun *bench_shared_run(const BenchSeries *subject, const BenchSeries *base)
{
    for (size_t i = 0; i < subject->runs.count; i++)
        for (size_t n = 0; n < base->runs.count; n++)
            if (runs_overlap(subject->runs.items[i], base->runs.items[n]))
                return &subject->runs.items[i];
    return NULL;
}

static bool runs_are_equal(BenchRun a, BenchRun b)
{
    if (!bench_same_run(a, b) || !have_one_job(a, b))
        return false;
    size_t count = MIN(count_values(a.result), count_values(b.result));
    double *x = first_values(a.result, count);
    double *y = first_values(b.result, count);
    bool equal = are_equal(x, y, count);
    free(x);
    free(y);
    return equal;
}

bool bench_series_are_equal(const BenchSeries *a, const BenchSeries *b)
{
    bool equal = a->runs.count == b->runs.count;
    for (size_t i = 0; equal && i < a->runs.count; i++) {
        equal = false;
        for (size_t n = 0; n < b->runs.count; n++)
            equal |= runs_are_equal(a->runs.items[i], b->runs.items[n]);
    }
    return equal;
}
