#include "model/bench/pool.h"

#include <math.h>
#include <string.h>

#include "model/core/map.h"

enum { FEWEST_SAMPLES = 5, FEWEST_FOR_SHAPE = 10, MANY_SAMPLES = 30 };
/* Modes or a drift that are closer than this do not put a figure in doubt. */
#define NOTABLE_RATIO 1.05
#define NOTABLE_NS 0.5
#define DRIFT_CHANCE 0.01

static bool equal_or_unknown(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

double bench_series_time(const BenchSeries *series)
{
    return isnan(series->median) ? series->mean : series->median;
}

bool bench_same_run(BenchRun a, BenchRun b)
{
    const BenchCase *x = a.result;
    const BenchCase *y = b.result;
    /* Two runs can both fail or both measure zero, so then the titles must agree too. */
    return equal_or_unknown(x->mean, y->mean) && equal_or_unknown(x->median, y->median) &&
           equal_or_unknown(x->samples, y->samples) && equal_or_unknown(x->least, y->least) &&
           equal_or_unknown(x->most, y->most) &&
           (x->least < x->most || strcmp(a.input->bench->title, b.input->bench->title) == 0);
}

/* A summary table names its runtime only as far as ".NET 10.0", if at all. */
static bool runtimes_agree(const char *a, const char *b, bool may_be_short)
{
    return may_be_short ? strncmp(a, b, MIN(strlen(a), strlen(b))) == 0 : strcmp(a, b) == 0;
}

unsigned bench_runs_differ(BenchRun a, BenchRun b)
{
    const BenchReport *x = a.input->bench;
    const BenchReport *y = b.input->bench;
    bool may_be_short = x->is_summary || y->is_summary;
    bool same_runtime = runtimes_agree(x->runtime, y->runtime, may_be_short) &&
                        runtimes_agree(bench_runtime(x, a.result->job),
                                       bench_runtime(y, b.result->job), may_be_short);
    return (bench_same_machine(x, y) ? 0U : DOUBT_MACHINE) | (same_runtime ? 0U : DOUBT_RUNTIME);
}

static bool notably_above(double high, double low)
{
    return high > low * NOTABLE_RATIO && high > low + NOTABLE_NS;
}

int bench_drift(const BenchLaunch *launch)
{
    if (launch->count < FEWEST_FOR_SHAPE)
        return 0;
    size_t half = launch->count / 2;
    double *copy = xmalloc(2 * half, sizeof *copy);
    memcpy(copy, launch->values, half * sizeof *copy);
    memcpy(copy + half, launch->values + launch->count - half, half * sizeof *copy);
    Sorted early = stats_sort(copy, half);
    Sorted late = stats_sort(copy + half, half);
    int direction = notably_above(stats_mean(late), stats_mean(early)) -
                    notably_above(stats_mean(early), stats_mean(late));
    if (direction) {
        RankTest test = stats_rank_test(late, early);
        direction = fmin(test.p_exact, test.p_normal) < DRIFT_CHANCE ? direction : 0;
    }
    free(copy);
    return direction;
}

/* Some cut leaves a fifth of the values on each side, in groups far apart for their widths. */
static bool has_modes(Sorted all)
{
    size_t least = MAX(all.count / 5, 4);
    for (size_t cut = least; all.count >= FEWEST_FOR_SHAPE && cut + least <= all.count; cut++) {
        Sorted fast = {all.values, cut};
        Sorted slow = {all.values + cut, all.count - cut};
        Bounds valley = {stats_quantile(fast, 0.75), stats_quantile(slow, 0.25)};
        if (!notably_above(valley.high, valley.low))
            continue;
        double widths =
            valley.low - stats_quantile(fast, 0.25) + stats_quantile(slow, 0.75) - valley.high;
        /* A few values fall into clumps by chance. */
        if (valley.high - valley.low > (all.count < MANY_SAMPLES ? 3 : 2) * widths)
            return true;
    }
    return false;
}

static unsigned doubts_of(const BenchSeries *series)
{
    unsigned doubts = has_modes(series->values) ? DOUBT_MODES : 0;
    for (size_t i = 0; i < series->runs.count; i++) {
        BenchRun run = series->runs.items[i];
        doubts |= i ? bench_runs_differ(series->runs.items[0], run) : 0;
        doubts |= run.input->bench->is_debug || run.result->job->is_debug ? DOUBT_DEBUG : 0;
        if (run.result->is_partial)
            doubts |= DOUBT_PARTIAL;
        else if (run.result->launch_count == 1 && run.result->job->stated_launches > 1)
            doubts |= DOUBT_JOINED;
    }
    doubts |= isnan(series->median) ? DOUBT_MEAN : 0;
    size_t drifting[3] = {0};
    for (size_t i = 0; i < series->launches.count; i++)
        drifting[1 + bench_drift(&series->launches.items[i])]++;
    doubts |= 2 * MAX(drifting[0], drifting[2]) >= series->launches.count ? DOUBT_DRIFT : 0;
    doubts |= series->samples < FEWEST_SAMPLES * (double)series->launches.count ? DOUBT_FEW : 0;
    return doubts;
}

static void gather(BenchSeries *series, Arena *arena)
{
    size_t launch_count = 0;
    for (size_t i = 0; i < series->runs.count; i++)
        launch_count += series->runs.items[i].result->launch_count;
    BenchLaunch *launches = arena_alloc(arena, launch_count * sizeof *launches);
    series->launches.items = launches;
    size_t count = 0;
    for (size_t i = 0; i < series->runs.count; i++) {
        const BenchCase *result = series->runs.items[i].result;
        series->failed_runs += !result->launch_count;
        for (size_t n = 0; n < result->launch_count; n++) {
            launches[series->launches.count++] = result->launches[n];
            count += result->launches[n].count;
        }
    }
    double *values = arena_alloc(arena, count * sizeof *values);
    for (size_t i = 0, at = 0; i < launch_count; at += launches[i++].count)
        if (launches[i].count)
            memcpy(values + at, launches[i].values, launches[i].count * sizeof *values);
    series->values = stats_sort(values, count);
}

static void measure_runs(BenchSeries *series, double *scratch)
{
    size_t measured = 0;
    double sum = 0;
    double sum_by_launch = 0; /* for reports that do not count their iterations */
    series->samples = 0;
    for (size_t i = 0; i < series->runs.count; i++) {
        const BenchCase *result = series->runs.items[i].result;
        if (!result->launch_count)
            continue;
        series->samples += result->samples;
        sum += result->samples * result->mean;
        sum_by_launch += (double)result->launch_count * result->mean;
        if (!isnan(result->allocated))
            scratch[measured++] = result->allocated;
    }
    series->mean = series->runs.count == 1  ? series->first->mean
                   : isnan(series->samples) ? sum_by_launch / (double)series->launches.count
                                            : sum / series->samples;
    if (measured) {
        series->allocated = stats_median(scratch, measured);
        series->allocated_range = (Bounds){scratch[0], scratch[measured - 1]};
    }
}

static void measure_medians(BenchSeries *series, double *scratch)
{
    size_t count = series->launches.count;
    bool has_values = true;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = series->launches.items[i].median;
        has_values &= series->launches.items[i].count > 0;
        if (isnan(scratch[i]))
            return;
    }
    Sorted medians = stats_sort(scratch, count);
    series->median = series->runs.count == 1 && !isnan(series->first->median)
                         ? series->first->median
                         : stats_quantile(has_values ? series->values : medians, 0.5);
    if (count > 1 || has_values) {
        Bounds bounds =
            stats_quantile_bounds(count > 1 ? medians : series->values, 0.5, BENCH_ALPHA);
        series->median_bounds =
            (Bounds){fmin(bounds.low, series->median), fmax(bounds.high, series->median)};
    }
}

static void measure(BenchSeries *series, Arena *arena)
{
    series->samples = series->mean = series->median = series->quartile = series->allocated = NAN;
    series->median_bounds = series->allocated_range = (Bounds){NAN, NAN};
    gather(series, arena);
    size_t count = series->launches.count;
    if (!count)
        return;
    double *scratch = xmalloc(count, sizeof *scratch);
    measure_runs(series, scratch);
    bool has_quartiles = true;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = series->launches.items[i].quartile;
        has_quartiles &= !isnan(scratch[i]);
    }
    series->quartile = has_quartiles ? stats_median(scratch, count) : NAN;
    measure_medians(series, scratch);
    free(scratch);
    series->doubts = doubts_of(series);
}

/* Of two exports of one run, the one that tells more is kept. */
static void add_run(BenchSeries *series, BenchRun run)
{
    for (size_t i = 0; i < series->runs.count; i++) {
        BenchRun *known = &series->runs.items[i];
        if (!bench_same_run(*known, run))
            continue;
        if (run.result->launch_count > known->result->launch_count ||
            (run.result->launch_count == known->result->launch_count &&
             isnan(known->result->allocated) && !isnan(run.result->allocated)))
            *known = run;
        return;
    }
    ARRAY_PUSH(series->runs, run);
}

static void add_report(BenchPool *pool, Map *by_key, const Input *input)
{
    Map times_seen = {0};
    for (size_t i = 0; i < input->bench->cases.count; i++) {
        const BenchCase *result = &input->bench->cases.items[i];
        uint64_t key =
            map_hash_bytes(result->name, strlen(result->name),
                           map_hash_bytes(result->job->key, strlen(result->job->key), 0));
        /* Arguments are shortened in a name, so two cases of one report can share it. */
        uint32_t *earlier = map_slot(&times_seen, key);
        *earlier = *earlier == NO_ID ? 0 : *earlier + 1;
        key += *earlier;
        uint32_t *index = map_slot(by_key, key);
        if (*index >= pool->series.count) {
            *index = (uint32_t)pool->series.count;
            ARRAY_PUSH(pool->series, (BenchSeries){.key = key});
        }
        add_run(&pool->series.items[*index], (BenchRun){input, result});
    }
    map_free(&times_seen);
}

BenchPool bench_pool(const Input *const *inputs, size_t count)
{
    BenchPool pool = {0};
    Map by_key = {0};
    Map used = {0};
    for (size_t i = 0; i < count; i++)
        add_report(&pool, &by_key, inputs[i]);
    for (size_t i = 0; i < pool.series.count; i++) {
        BenchSeries *series = &pool.series.items[i];
        series->first = series->runs.items[0].result;
        measure(series, &pool.arena);
        for (size_t run = 0; run < series->runs.count; run++)
            map_put(&used, (uintptr_t)series->runs.items[run].input, 0);
    }
    for (size_t i = 0; i < count; i++) {
        if (map_get(&used, (uintptr_t)inputs[i]) != NO_ID || !inputs[i]->bench->cases.count)
            ARRAY_PUSH(pool.inputs, inputs[i]);
        else
            ARRAY_PUSH(pool.repeats, inputs[i]);
    }
    map_free(&by_key);
    map_free(&used);
    return pool;
}

void bench_pool_free(BenchPool *pool)
{
    for (size_t i = 0; i < pool->series.count; i++)
        ARRAY_FREE(pool->series.items[i].runs);
    ARRAY_FREE(pool->series);
    ARRAY_FREE(pool->inputs);
    ARRAY_FREE(pool->repeats);
    arena_free(&pool->arena);
}
