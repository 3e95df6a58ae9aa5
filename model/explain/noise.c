#include "model/explain/noise.h"

#include <math.h>

#include "model/core/stats.h"

static double launch_allowance(double launch_noise)
{
    return exp(stats_normal_limit(BENCH_ALPHA) * M_SQRT2 * launch_noise);
}

double noise_allowance(const Work *work, const BenchRules *rules)
{
    bool is_measured =
        work->is_replicated || (work->timing && work->timing->change != BENCH_UNSURE);
    return fmax(1 + rules->threshold,
                is_measured ? 1 : launch_allowance(fmin(rules->launch_noise, 1)));
}

typedef struct {
    double values[SLOTS];
    Sorted sorted;
    double variance; /* of their mean */
} SlotValues;

static void read_slots(const Work *work, const Amount *amount, int side, double factor,
                       double margin, SlotValues *out)
{
    const SideWork *units = &work->sides[side];
    size_t count = 0;
    for (size_t i = 0; i < units->slot_count; i++)
        if (units->slot_units[i] > 0)
            out->values[count++] =
                factor * amount->sides[side].by_slot[i] / units->slot_units[i] + margin;
    out->values[0] = count ? out->values[0] : margin;
    out->sorted = stats_sort(out->values, MAX(count, 1U));
    out->variance = count > 1 ? stats_squares(out->sorted) / (double)(count * (count - 1)) : 0;
}

typedef struct {
    double gap;
    double by_counts, by_slots; /* the gap, in deviations of each kind */
    size_t freedom;             /* of the second; 0 with one slot a side */
    double rank_chance;
    bool are_apart;
} Scores;

/* Other work on the machine only ever slows a run. So one slow run on the low side may close the
 * gap, if the fastest runs and the middle ones are twice as far apart as lone launches can be. */
static bool replicates_are_apart(Sorted high, Sorted low, bool has_no_allowance)
{
    double launch = has_no_allowance ? launch_allowance(BENCH_DEFAULT_RULES.launch_noise) : 1;
    double slowest = low.values[low.count - 1];
    return high.values[0] > slowest * launch ||
           (high.values[0] > slowest && high.values[0] > low.values[0] * launch * launch &&
            stats_quantile(high, 0.5) > stats_quantile(low, 0.5) * launch * launch);
}

static Scores score(const Work *work, const Amount *amount, Excess excess)
{
    int heavy = heavy_side(excess.sign);
    SlotValues sides[SIDE_COUNT];
    Scores scores = {.rank_chance = 1};
    double counted = 0;
    double between = 0;
    double of_variance = 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        double factor = side == heavy ? 1 : excess.factor;
        read_slots(work, amount, side, factor, side == heavy ? 0 : excess.margin, &sides[side]);
        counted += pow(work_per_unit(work, side, factor * sqrt(amount->sides[side].variance)), 2);
        between += sides[side].variance;
        if (sides[side].sorted.count > 1)
            of_variance += pow(sides[side].variance, 2) / (double)(sides[side].sorted.count - 1);
    }
    scores.gap = amount_per_unit(work, amount, heavy) -
                 excess.factor * amount_per_unit(work, amount, !heavy) - excess.margin;
    scores.by_counts = counted > 0 ? scores.gap / sqrt(counted) : INFINITY;
    if (scores.gap <= 0 || !(of_variance > 0) || !isfinite(of_variance))
        return scores;
    scores.by_slots = scores.gap / sqrt(between);
    scores.freedom = (size_t)fmin(fmax(between * between / of_variance, 1), 2 * SLOTS); /* Welch */
    Sorted high = sides[heavy].sorted;
    Sorted low = sides[!heavy].sorted;
    RankTest ranks = stats_rank_test(high, low);
    if (2 * ranks.u > (double)(high.count * low.count))
        scores.rank_chance = ranks.p_normal / 2;
    scores.are_apart = (work->sides[SIDE_BASE].runs > 1 || work->sides[SIDE_SUBJECT].runs > 1) &&
                       replicates_are_apart(high, low, work->is_replicated);
    return scores;
}

/* The test of means fails on long tails, and that of ranks on few slots, so either may decide. */
bool noise_rules_out(const Work *work, const Amount *amount, Excess excess)
{
    Scores scores = score(work, amount, excess);
    return scores.gap > 0 && scores.by_counts > stats_normal_limit(EXPLAIN_ALPHA) &&
           (!scores.freedom || scores.rank_chance < EXPLAIN_ALPHA || scores.are_apart ||
            scores.by_slots > stats_student_limit(EXPLAIN_ALPHA, scores.freedom));
}

bool noise_counts_rule_out(const Work *work, const Amount *amount, Excess excess, double alpha)
{
    Scores scores = score(work, amount, excess);
    return scores.gap > 0 && scores.by_counts > stats_normal_limit(alpha);
}

static double student_chance(double score, size_t freedom)
{
    Bounds exponent = {-12, log10(0.5)};
    for (int step = 0; step < 12; step++) {
        double middle = (exponent.low + exponent.high) / 2;
        *(stats_student_limit(pow(10, middle), freedom) > score ? &exponent.low : &exponent.high) =
            middle;
    }
    return pow(10, exponent.high);
}

double noise_chance(const Work *work, const Amount *amount, Excess excess)
{
    Scores scores = score(work, amount, excess);
    if (scores.gap <= 0)
        return 1;
    double of_counts = erfc(scores.by_counts / M_SQRT2) / 2;
    return scores.freedom ? fmax(of_counts, fmin(scores.rank_chance,
                                                 student_chance(scores.by_slots, scores.freedom)))
                          : of_counts;
}

double noise_between_replicates(const Work *work, const Amount *amount)
{
    double between = 0;
    double counted = 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        SlotValues slots;
        read_slots(work, amount, side, 1, 0, &slots);
        between += slots.variance;
        counted += pow(work_per_unit(work, side, sqrt(amount->sides[side].variance)), 2);
    }
    return work->is_replicated && counted > 0 ? fmax(sqrt(between / counted), 1) : NAN;
}
