#include "model/bench/judge.h"

#include <math.h>

/* A few launches can agree by luck, so their deviation never counts as less than this. */
#define LEAST_NOISE 0.01
/* For advice on how many launches to run, when there is no deviation to go by. */
#define USUAL_NOISE 0.04
#define SMALLEST_NS 1e-9
#define Z_FOR_80_PERCENT 0.8416
enum { FEWEST_LAUNCHES_ADVISED = 5 };
/* A busy machine moves medians more than quartiles, so an alarm by medians alone is held to a tenth
 * of the error rate, and needs the launches with which a rank test can reach that. */
enum { MEDIAN_ALARM_DIVISOR = 10, FEWEST_FOR_MEDIAN_ALARM = 5 };

/* One figure of each launch. All that follows works on logarithms, where a ratio is a shift. */
typedef struct {
    Sorted logs;
    double typical_ns, least_ns, most_ns;
    double below, above; /* how far off the figure of a lone launch may be */
} Side;

typedef struct {
    double shift;
    Bounds bounds;
    BenchBasis basis;
} ShiftEstimate;

typedef struct {
    BenchLaunches subject, base;
    const BenchRules *rules;
    size_t comparisons;
    double *scratch; /* room for twice the launches */
} Trial;

static double figure_of(const BenchLaunch *launch, BenchFigure figure)
{
    const double figures[] = {[OF_QUARTILE] = launch->quartile,
                              [OF_MEDIAN] = launch->median,
                              [OF_MEAN] = launch->mean,
                              [OF_TAIL] = launch->tail};
    return figures[figure];
}

static bool all_have(const Trial *trial, BenchFigure figure)
{
    const BenchLaunches sides[] = {trial->subject, trial->base};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        for (size_t i = 0; i < sides[side].count; i++)
            if (isnan(figure_of(&sides[side].items[i], figure)))
                return false;
    return true;
}

static Side side_of(BenchLaunches launches, BenchFigure figure, double least_ns, double *values)
{
    for (size_t i = 0; i < launches.count; i++) {
        double ns = figure_of(&launches.items[i], figure);
        values[i] = isnan(ns) ? bench_launch_time(&launches.items[i]) : ns;
    }
    Side side = {.logs = stats_sort(values, launches.count)};
    side.typical_ns = stats_quantile(side.logs, 0.5);
    side.least_ns = stats_quantile(side.logs, 0);
    side.most_ns = stats_quantile(side.logs, 1);
    for (size_t i = 0; i < launches.count; i++)
        values[i] = log(fmax(values[i], least_ns));
    const BenchLaunch *only = launches.count == 1 ? launches.items : NULL;
    if (only && (figure == OF_QUARTILE || only->mean_error > 0)) {
        Bounds bounds = only->mean_error > 0
                            ? (Bounds){only->mean - only->mean_error, only->mean + only->mean_error}
                            : only->quartile_bounds;
        side.below = fmax(0, values[0] - log(fmax(bounds.low, least_ns)));
        side.above = fmax(0, log(fmax(bounds.high, least_ns)) - values[0]);
    }
    return side;
}

static Bounds widened(Bounds bounds, double margin, const Side *x, const Side *y)
{
    return (Bounds){bounds.low - hypot(margin, hypot(x->below, y->above)),
                    bounds.high + hypot(margin, hypot(x->above, y->below))};
}

static ShiftEstimate estimate(const Side *x, const Side *y, const BenchRules *rules, double alpha)
{
    ShiftEstimate result = {.shift = stats_shift(x->logs, y->logs), .basis = BASIS_RANKS};
    size_t n = x->logs.count;
    size_t m = y->logs.count;
    if (stats_shift_bounds(x->logs, y->logs, alpha, &result.bounds) && n > 1 && m > 1)
        return result;

    /* Too few launches for ranks. The interval spans every pair of launches, and beyond that takes
     * the nearer of two allowances: for assumed noise, and for the spread that was seen. */
    Bounds pairs = result.bounds;
    result.basis = BASIS_ASSUMED_NOISE;
    result.bounds = widened(pairs, stats_normal_limit(alpha) * M_SQRT2 * rules->launch_noise, x, y);
    size_t freedom = n + m - 2;
    if (!freedom || (rules->noise_is_given && MIN(n, m) == 1))
        return result;
    double deviation = sqrt((stats_squares(x->logs) + stats_squares(y->logs)) / (double)freedom);
    double margin = stats_student_limit(alpha, freedom) * fmax(deviation, LEAST_NOISE) *
                    sqrt(1 / (double)n + 1 / (double)m);
    double shift = stats_mean(x->logs) - stats_mean(y->logs);
    Bounds seen = widened((Bounds){shift, shift}, margin, x, y);
    seen = (Bounds){fmin(seen.low, pairs.low), fmax(seen.high, pairs.high)};
    if (seen.low >= result.bounds.low && seen.high <= result.bounds.high)
        result.basis = BASIS_SPREAD;
    result.bounds =
        (Bounds){fmax(seen.low, result.bounds.low), fmin(seen.high, result.bounds.high)};
    return result;
}

/* How much slower than this side the other may be, by the threshold or by the floor. */
static double tolerance(const Side *side, const BenchRules *rules)
{
    double floor_ns = fmax(rules->floor_ns, SMALLEST_NS);
    return fmax(log1p(rules->threshold),
                log((side->typical_ns + floor_ns) / fmax(side->typical_ns, floor_ns)));
}

/* Robust, since a launch that a busy machine slowed hardly moves the ranks that will decide. */
static double deviation_of(const Side *x, const Side *y, double *distances)
{
    size_t count = 0;
    const Sorted sides[] = {x->logs, y->logs};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        double median = stats_quantile(sides[side], 0.5);
        for (size_t i = 0; sides[side].count > 2 && i < sides[side].count; i++)
            distances[count++] = fabs(sides[side].values[i] - median);
    }
    return count ? fmax(DEVIATION_PER_MAD * stats_median(distances, count), LEAST_NOISE)
                 : USUAL_NOISE;
}

/* Enough to decide four times in five, if the shift is what it now seems. */
static size_t launches_to_decide(const Trial *trial, const Side *x, const Side *y, double shift,
                                 Bounds limits)
{
    bool inside = shift > limits.low && shift < limits.high;
    double gap = fmin(fabs(shift - limits.low), fabs(shift - limits.high));
    double z = stats_normal_limit(BENCH_ALPHA / (inside ? 1 : (double)trial->comparisons));
    double deviation = deviation_of(x, y, trial->scratch + x->logs.count + y->logs.count);
    /* A shift that seems to lie at a limit is not known that closely. */
    double error = deviation * sqrt(1 / (double)x->logs.count + 1 / (double)y->logs.count);
    gap = fmax(gap, fmin(error, limits.high));
    double needed = ceil(2 * pow((z + Z_FOR_80_PERCENT) * deviation / gap, 2));
    double more = ceil(1.5 * (double)MIN(x->logs.count, y->logs.count));
    return (size_t)fmin(fmax(needed, fmax(more, FEWEST_LAUNCHES_ADVISED)), MOST_LAUNCHES_ADVISED);
}

static BenchJudgement judge_figure(const Trial *trial, BenchFigure figure)
{
    const BenchRules *rules = trial->rules;
    double floor_ns = fmax(rules->floor_ns, SMALLEST_NS);
    double *base_values = trial->scratch + trial->subject.count;
    Side x = side_of(trial->subject, figure, floor_ns, trial->scratch);
    Side y = side_of(trial->base, figure, floor_ns, base_values);
    Bounds limits = {-tolerance(&x, rules), tolerance(&y, rules)};

    /* A pass needs every case to be the same, so that finding gains nothing from their number. An
     * alarm needs only one case, so its interval is widened. */
    double alpha = BENCH_ALPHA;
    ShiftEstimate found = estimate(&x, &y, rules, alpha);
    BenchJudgement result = {BENCH_SAME, .figure = figure, .subject_ns = x.typical_ns,
                             .base_ns = y.typical_ns};
    if ((found.bounds.low < limits.low || found.bounds.high > limits.high) &&
        fmax(x.most_ns, y.most_ns) >= floor_ns) {
        alpha /= (double)trial->comparisons;
        if (trial->comparisons > 1) {
            Bounds alone = found.bounds;
            found = estimate(&x, &y, rules, alpha);
            found.bounds =
                (Bounds){fmin(found.bounds.low, alone.low), fmax(found.bounds.high, alone.high)};
        }
        result.change = found.bounds.low > limits.high   ? BENCH_SLOWER
                        : found.bounds.high < limits.low ? BENCH_FASTER
                                                         : BENCH_UNSURE;
    }
    if (result.change == BENCH_UNSURE)
        result.launches_needed = launches_to_decide(trial, &x, &y, found.shift, limits);

    /* Times under the floor were judged as the floor, but the ratio is of the times themselves. */
    double least_ns = fmin(x.least_ns, y.least_ns);
    if (least_ns < floor_ns) {
        x = side_of(trial->subject, figure, SMALLEST_NS, trial->scratch);
        y = side_of(trial->base, figure, SMALLEST_NS, base_values);
        found = estimate(&x, &y, rules, alpha);
    }
    result.basis = found.basis;
    result.ratio = least_ns > 0 ? exp(found.shift) : NAN;
    result.low = least_ns > 0 ? exp(found.bounds.low) : NAN;
    result.high = least_ns > 0 ? exp(found.bounds.high) : NAN;
    result.within_floor =
        result.change == BENCH_SAME &&
        (least_ns <= 0 || fmax(-found.bounds.low, found.bounds.high) > log1p(rules->threshold));
    return result;
}

static double ratio_of(const Trial *trial, BenchFigure figure)
{
    if (!all_have(trial, figure))
        return NAN;
    Side x = side_of(trial->subject, figure, SMALLEST_NS, trial->scratch);
    Side y = side_of(trial->base, figure, SMALLEST_NS, trial->scratch + trial->subject.count);
    return fmin(x.least_ns, y.least_ns) > 0 ? exp(stats_shift(x.logs, y.logs)) : NAN;
}

/* When the quartiles moved as far, and only missed a verdict, the change is not in the tail. */
static bool moved_apart(const Trial *trial, BenchFigure figure, double ratio,
                        const BenchJudgement *quartiles)
{
    if (!(fabs(log(ratio / quartiles->ratio)) > log1p(trial->rules->threshold)))
        return false;
    BenchChange change = judge_figure(trial, figure).change;
    return (change == BENCH_SLOWER || change == BENCH_FASTER) && change != quartiles->change;
}

/* Slower, faster or same, by where the ratio of the medians lies, whatever its interval. */
static BenchChange lean_of_medians(const Trial *trial)
{
    double floor_ns = fmax(trial->rules->floor_ns, SMALLEST_NS);
    Side x = side_of(trial->subject, OF_MEDIAN, floor_ns, trial->scratch);
    Side y = side_of(trial->base, OF_MEDIAN, floor_ns, trial->scratch + trial->subject.count);
    double shift = stats_shift(x.logs, y.logs);
    return shift > tolerance(&y, trial->rules)    ? BENCH_SLOWER
           : shift < -tolerance(&x, trial->rules) ? BENCH_FASTER
                                                  : BENCH_SAME;
}

/* The quartiles speak for the fastest iterations only, so the typical one must not gainsay them. */
static BenchJudgement check_with_medians(const Trial *trial, BenchJudgement quartiles)
{
    BenchChange lean = quartiles.change == BENCH_SLOWER ? BENCH_SAME : lean_of_medians(trial);
    if (lean == BENCH_SAME || (lean == BENCH_FASTER && quartiles.change != BENCH_SAME))
        return quartiles;
    size_t launches = MIN(trial->subject.count, trial->base.count);
    Trial strict = *trial;
    strict.comparisons *= MEDIAN_ALARM_DIVISOR;
    BenchJudgement medians = judge_figure(&strict, OF_MEDIAN);
    bool is_shown = medians.change == lean && launches >= FEWEST_FOR_MEDIAN_ALARM;
    if (quartiles.change == BENCH_UNSURE)
        return is_shown && medians.low > quartiles.high ? medians : quartiles;
    if (is_shown)
        return medians;
    medians.change = BENCH_UNSURE;
    medians.launches_needed = MAX(medians.launches_needed, (size_t)FEWEST_FOR_MEDIAN_ALARM);
    return medians;
}

BenchJudgement bench_judge(BenchLaunches subject, BenchLaunches base, const BenchRules *rules,
                           size_t comparisons)
{
    Trial trial = {subject, base, rules, MAX(comparisons, 1),
                   xmalloc(2 * (subject.count + base.count), sizeof(double))};
    /* A quartile lies below a mean, so both sides are judged by a figure that both have. */
    BenchFigure figure = all_have(&trial, OF_QUARTILE) ? OF_QUARTILE
                         : all_have(&trial, OF_MEDIAN) ? OF_MEDIAN
                                                       : OF_MEAN;
    BenchJudgement first = judge_figure(&trial, figure);
    BenchJudgement result = figure == OF_QUARTILE && all_have(&trial, OF_MEDIAN)
                                ? check_with_medians(&trial, first)
                                : first;
    result.median_ratio = ratio_of(&trial, OF_MEDIAN);
    result.tail_ratio = ratio_of(&trial, OF_TAIL);
    result.tail_only = result.figure != figure ||
                       moved_apart(&trial, OF_MEDIAN, result.median_ratio, &first) ||
                       moved_apart(&trial, OF_TAIL, result.tail_ratio, &first);
    free(trial.scratch);
    return result;
}

const char *bench_figure_name(BenchFigure figure)
{
    static const char *const names[] = {[OF_QUARTILE] = "lower quartile",
                                        [OF_MEDIAN] = "median",
                                        [OF_MEAN] = "mean",
                                        [OF_TAIL] = "90th percentile"};
    return names[figure];
}

const char *bench_change_name(BenchChange change)
{
    static const char *const names[] = {
        [BENCH_SLOWER] = "slower", [BENCH_FAILED] = "failed", [BENCH_REMOVED] = "removed",
        [BENCH_FASTER] = "faster", [BENCH_UNSURE] = "unsure", [BENCH_ADDED] = "added",
        [BENCH_SAME] = "same",
    };
    return names[change];
}

const char *bench_change_phrase(BenchChange change)
{
    return change == BENCH_UNSURE ? "too noisy to tell" : bench_change_name(change);
}
