#include "model/bench/history.h"

#include <math.h>

#include "model/core/sort.h"

/* A boundary is judged on this many launches on each side at most. */
enum { NEAREST_LAUNCHES = 30 };

/* Runs in a row that are taken to be alike. */
typedef struct {
    size_t point, first_launch, launch_count;
    double log_sum;
    bool judged; /* and found to differ from the stretch before */
    BenchJudgement step;
} Stretch;

typedef ARRAY(Stretch) Stretches;

static int runs_by_date(const void *context, uint32_t a, uint32_t b)
{
    const BenchRun *runs = context;
    return COMPARE(runs[a].input->bench->date, runs[b].input->bench->date);
}

static int marks_by_date(const void *context, uint32_t a, uint32_t b)
{
    const BenchMark *marks = context;
    return COMPARE(marks[a].date, marks[b].date);
}

static BenchPoint point_of(BenchRun run)
{
    const BenchCase *result = run.result;
    double *values = xmalloc(result->launch_count, sizeof *values);
    for (size_t i = 0; i < result->launch_count; i++)
        values[i] = bench_launch_time(&result->launches[i]);
    double time = stats_median(values, result->launch_count);
    free(values);
    bool is_quartile = result->launch_count && !isnan(result->launches[0].quartile);
    return (BenchPoint){.run = run, .quartile = is_quartile ? time : NAN, .time = time};
}

static void lay_out(BenchHistory *history, const BenchSeries *series, const BenchMarks *marks)
{
    const BenchRun *runs = series->runs.items;
    size_t count = series->runs.count;
    /* A checkout or a copy resets a file's time, so only titles are trusted with the order. */
    history->by_date = true;
    for (size_t i = 0; i < count; i++)
        history->by_date &= runs[i].input->bench->date_source == DATE_FROM_TITLE;
    uint32_t *order = sort_new_ids(count, runs_by_date, runs);
    uint32_t *mark_order = sort_new_ids(marks->count, marks_by_date, marks->items);
    for (size_t i = 0, placed = 0; i < count || placed < marks->count;) {
        const BenchMark *mark = placed < marks->count ? &marks->items[mark_order[placed]] : NULL;
        const BenchRun *run = i < count ? &runs[history->by_date ? order[i] : i] : NULL;
        if (run && (!mark || run->input->bench->date < mark->date)) {
            ARRAY_PUSH(history->points, point_of(*run));
            i++;
        } else {
            ARRAY_PUSH(history->points, (BenchPoint){.mark = mark, .quartile = NAN, .time = NAN});
            placed++;
        }
    }
    free(order);
    free(mark_order);
}

/* What joining a stretch to the one before adds to the squared distances from their means. */
static double cost_of_joining(const Stretch *later)
{
    const Stretch *earlier = later - 1;
    double n = (double)earlier->launch_count;
    double m = (double)later->launch_count;
    double distance = earlier->log_sum / n - later->log_sum / m;
    return distance * distance * n * m / (n + m);
}

/* 0 when every boundary has been judged. */
static size_t weakest_boundary(const Stretches *stretches)
{
    size_t weakest = 0;
    double least = INFINITY;
    for (size_t i = 1; i < stretches->count; i++) {
        double cost = stretches->items[i].judged ? INFINITY : cost_of_joining(&stretches->items[i]);
        if (cost < least) {
            least = cost;
            weakest = i;
        }
    }
    return weakest;
}

/* Joins the most alike neighbours first, until the judge upholds every boundary that is left. */
static void join_alike(Stretches *stretches, const BenchLaunch *launches, const BenchRules *rules,
                       size_t comparisons)
{
    for (size_t at; (at = weakest_boundary(stretches));) {
        Stretch *later = &stretches->items[at];
        Stretch *earlier = later - 1;
        const BenchLaunch *boundary = launches + later->first_launch;
        size_t before = MIN(earlier->launch_count, NEAREST_LAUNCHES);
        later->step =
            bench_judge((BenchLaunches){boundary, MIN(later->launch_count, NEAREST_LAUNCHES)},
                        (BenchLaunches){boundary - before, before}, rules, comparisons);
        later->judged = later->step.change == BENCH_SLOWER || later->step.change == BENCH_FASTER;
        if (later->judged)
            continue;
        earlier->launch_count += later->launch_count;
        earlier->log_sum += later->log_sum;
        earlier->judged = false;
        stretches->count--;
        for (size_t i = at; i < stretches->count; i++)
            stretches->items[i] = stretches->items[i + 1];
        if (at < stretches->count)
            stretches->items[at].judged = false;
    }
}

BenchHistory bench_history(const BenchSeries *series, const BenchMarks *marks,
                           const BenchRules *rules, size_t histories)
{
    BenchHistory history = {0};
    lay_out(&history, series, marks ? marks : &(BenchMarks){0});
    BenchLaunch *launches = xmalloc(series->launches.count, sizeof *launches);
    Stretches stretches = {0};
    for (size_t i = 0, count = 0; i < history.points.count; i++) {
        const BenchPoint *point = &history.points.items[i];
        const BenchCase *result = point->run.result;
        if (!result || !result->launch_count)
            continue;
        double level = log(fmax(point->time, fmax(rules->floor_ns, 1e-9)));
        ARRAY_PUSH(stretches, (Stretch){i, count, result->launch_count,
                                        .log_sum = level * (double)result->launch_count});
        for (size_t n = 0; n < result->launch_count; n++)
            launches[count++] = result->launches[n];
    }
    if (stretches.count > 1)
        join_alike(&stretches, launches, rules, histories * (stretches.count - 1));
    for (size_t i = 1; i < stretches.count; i++) {
        BenchPoint *point = &history.points.items[stretches.items[i].point];
        point->stepped = true;
        point->step = stretches.items[i].step;
        history.last_step = point;
        history.steps++;
    }
    ARRAY_FREE(stretches);
    free(launches);
    return history;
}

BenchLaunches bench_latest_launches(const BenchSeries *series, const BenchRules *rules,
                                    size_t histories)
{
    BenchHistory history = bench_history(series, NULL, rules, histories);
    BenchLaunch *launches = xmalloc(series->launches.count, sizeof *launches);
    size_t count = 0;
    for (size_t i = 0; i < history.points.count; i++) {
        const BenchPoint *point = &history.points.items[i];
        count = point->stepped ? 0 : count;
        for (size_t n = 0; point->run.result && n < point->run.result->launch_count; n++)
            launches[count++] = point->run.result->launches[n];
    }
    ARRAY_FREE(history.points);
    return (BenchLaunches){launches, count};
}
