#include "model/cse/figures.h"

#include <math.h>
#include <string.h>

#include "model/bench/judge.h"

typedef ARRAY(double) Values;
typedef ARRAY(BenchLaunch) JudgedLaunches;

/* Of the launches on the host, or on any when it is NULL. */
static double median_on(const CseLaunches *launches, const char *host)
{
    Values times = {0};
    for (size_t i = 0; i < launches->count; i++)
        if (!host || strcmp(launches->items[i].host, host) == 0)
            ARRAY_PUSH(times, launches->items[i].time);
    double median = stats_median(times.items, times.count);
    ARRAY_FREE(times);
    return median;
}

/* Each time over its host's typical one, so that hosts can be pooled. A host that lacks either
 * side is left out. */
static JudgedLaunches aligned(const CseLaunches *side, const CseLaunches *other)
{
    JudgedLaunches out = {0};
    double scale = NAN;
    for (size_t i = 0; i < side->count; i++) {
        const char *host = side->items[i].host;
        if (!i || strcmp(host, side->items[i - 1].host) != 0)
            scale = sqrt(median_on(side, host)) * sqrt(median_on(other, host));
        double time = side->items[i].time / scale;
        if (isnormal(time))
            ARRAY_PUSH(out, (BenchLaunch){.quartile = time,
                                          .median = time,
                                          .tail = time,
                                          .quartile_bounds = {time, time}});
    }
    return out;
}

static CseFigures compare(const CseLaunches *subject, const CseLaunches *base, size_t looks)
{
    CseFigures figures = {median_on(subject, NULL), NAN, NAN, NAN, subject->count};
    JudgedLaunches x = aligned(subject, base);
    JudgedLaunches y = aligned(base, subject);
    if (x.count && y.count) {
        /* With no threshold the interval always allows for every look. */
        BenchRules rules = {.launch_noise = BENCH_DEFAULT_RULES.launch_noise};
        BenchJudgement found = bench_judge((BenchLaunches){x.items, x.count},
                                           (BenchLaunches){y.items, y.count}, &rules, looks);
        figures.ratio = found.ratio;
        figures.low = found.low;
        figures.high = found.high;
    }
    ARRAY_FREE(x);
    ARRAY_FREE(y);
    return figures;
}

static uint32_t original_of(const CseBenchmark *benchmark, uint32_t index)
{
    uint32_t original = benchmark->experiments.items[index].original;
    return original == NO_ID ? index : original;
}

CseFigures cse_search_figures(const CseBenchmark *benchmark, uint32_t index)
{
    index = original_of(benchmark, index);
    const CseExperiment *experiment = &benchmark->experiments.items[index];
    const CseLaunches *launches = &experiment->launches;
    if (experiment->state != CSE_DONE)
        return (CseFigures){NAN, NAN, NAN, NAN, 0};
    if (!launches->count)
        return (CseFigures){experiment->stated_time, experiment->stated_ratio, NAN, NAN, 0};
    if (index == CSE_DEFAULT)
        return (CseFigures){median_on(launches, launches->items[0].host), 1, NAN, NAN,
                            launches->count};
    const CseLaunches *earlier = &benchmark->experiments.items[CSE_DEFAULT].launches;
    return compare(launches, experiment->beside.count ? &experiment->beside : earlier, 1);
}

CseFigures cse_figures(const CseBenchmark *benchmark, uint32_t index)
{
    const CseExperiment *experiment = &benchmark->experiments.items[original_of(benchmark, index)];
    if (experiment->state != CSE_DONE || !experiment->rematch.count)
        return cse_search_figures(benchmark, index);
    size_t challengers = 0;
    for (size_t i = 0; i < benchmark->experiments.count; i++)
        challengers += benchmark->experiments.items[i].rematch.count > 0;
    return compare(&experiment->rematch, &experiment->rematch_default,
                   CSE_REMATCH_ROUNDS * challengers);
}

/* Of all its launches on the first host. */
static double time_of_default(const CseBenchmark *benchmark)
{
    CseLaunches all = {0};
    for (size_t i = 0; i < benchmark->experiments.count; i++) {
        const CseExperiment *experiment = &benchmark->experiments.items[i];
        for (size_t at = 0; at < experiment->beside.count; at++)
            ARRAY_PUSH(all, experiment->beside.items[at]);
        for (size_t at = 0; at < experiment->rematch_default.count; at++)
            ARRAY_PUSH(all, experiment->rematch_default.items[at]);
    }
    const CseLaunches *first = &benchmark->experiments.items[CSE_DEFAULT].launches;
    double time = first->count ? median_on(&all, first->items[0].host) : NAN;
    ARRAY_FREE(all);
    return time;
}

CseFigures *cse_row_figures(const CseBenchmark *benchmark, Arena *arena)
{
    size_t count = benchmark->experiments.count;
    CseFigures *rows = arena_alloc(arena, (count + 1) * sizeof *rows);
    double base = count ? time_of_default(benchmark) : NAN;
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = cse_figures(benchmark, i);
        rows[i].time = isnan(base * rows[i].ratio) ? rows[i].time : base * rows[i].ratio;
    }
    return rows;
}

uint32_t cse_best(const CseBenchmark *benchmark)
{
    uint32_t best = NO_ID;
    double least = INFINITY;
    for (uint32_t i = CSE_DEFAULT + 1; i < benchmark->experiments.count; i++) {
        double ratio = benchmark->experiments.items[i].state == CSE_DONE
                           ? cse_search_figures(benchmark, i).ratio
                           : NAN;
        if (ratio < least) {
            least = ratio;
            best = i;
        }
    }
    return best;
}

/* Appends how far each time lies from their median, but not the median's own 0. */
static void add_distances(const double *times, size_t count, Values *distances)
{
    double *logs = xmalloc(count, sizeof *logs);
    for (size_t i = 0; i < count; i++)
        logs[i] = log(times[i]);
    double median = stats_median(logs, count);
    for (size_t i = 0; i < count; i++)
        if (2 * i + 1 != count)
            ARRAY_PUSH(*distances, fabs(logs[i] - median));
    free(logs);
}

static double deviation_from(Values *distances)
{
    double deviation = DEVIATION_PER_MAD * stats_median(distances->items, distances->count);
    ARRAY_FREE(*distances);
    return deviation;
}

double cse_deviation(const double *times, size_t count)
{
    Values distances = {0};
    add_distances(times, count, &distances);
    return deviation_from(&distances);
}

double cse_noise(const CseBenchmark *benchmark)
{
    Values distances = {0};
    Values times = {0};
    for (size_t i = 0; i < benchmark->experiments.count; i++) {
        const CseLaunches *launches = &benchmark->experiments.items[i].launches;
        times.count = 0;
        for (size_t at = 0; at < launches->count; at++)
            if (strcmp(launches->items[at].host, launches->items[0].host) == 0)
                ARRAY_PUSH(times, launches->items[at].time);
        add_distances(times.items, times.count, &distances);
    }
    ARRAY_FREE(times);
    return deviation_from(&distances);
}

CseOutcome cse_rematch_outcome(const CseBenchmark *benchmark, uint32_t index)
{
    /* With fewer, the interval would rest on an assumed noise. Each round adds at least one. */
    const CseExperiment *experiment = &benchmark->experiments.items[index];
    if (experiment->rematch.count < CSE_REMATCH_ROUNDS)
        return OUTCOME_UNSURE;
    CseFigures figures = cse_figures(benchmark, index);
    double limit = 1 - benchmark->threshold;
    return figures.high < limit && experiment->rematch_rounds ? OUTCOME_WIN
           : figures.low >= limit                             ? OUTCOME_NO_WIN
                                                              : OUTCOME_UNSURE;
}

void cse_effects(const CseBenchmark *benchmark, CseEffect effects[CSE_MOST_BITS])
{
    size_t count = benchmark->experiments.count;
    double *ratios = xmalloc(count, sizeof *ratios);
    Map by_mask = {0};
    for (uint32_t i = 0; i < count; i++) {
        const CseExperiment *experiment = &benchmark->experiments.items[i];
        ratios[i] = experiment->has_mask ? cse_search_figures(benchmark, i).ratio : NAN;
        if (ratios[i] > 0 && map_get(&by_mask, experiment->code.performed) == NO_ID)
            map_put(&by_mask, experiment->code.performed, i);
    }
    for (unsigned bit = 0; bit < CSE_MOST_BITS; bit++) {
        CseEffect effect = {0, NAN, NAN, NAN};
        double logs = 0;
        for (uint32_t i = 0; bit < benchmark->width && i < count; i++) {
            uint64_t with = benchmark->experiments.items[i].code.performed;
            uint32_t without = map_get(&by_mask, with & ~((uint64_t)1 << bit));
            if (!(with >> bit & 1) || map_get(&by_mask, with) != i || without == NO_ID)
                continue;
            double ratio = ratios[i] / ratios[without];
            logs += log(ratio);
            effect.pairs++;
            effect.ratio = exp(logs / (double)effect.pairs);
            effect.least = fmin(effect.least, ratio);
            effect.most = fmax(effect.most, ratio);
        }
        effects[bit] = effect;
    }
    map_free(&by_mask);
    free(ratios);
}
