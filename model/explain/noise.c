#include "model/explain/noise.h"

#include <math.h>
#include <string.h>

/* A method with this share has a whole vote on which proportions were kept. */
#define VOTING_SHARE 0.05
#define LEAST_VOTING_SHARE 0.01
/* Between runs, unchanged methods drift apart by about this much in the logarithm. */
#define DRIFT 0.08
/* Totals this close come from recordings of fixed length, and say nothing of the work. */
#define EQUAL_TOTALS 0.1
#define FIXED_WORK_VOTES 0.9
#define SLOWDOWN_VOTES 0.3
#define BENCHMARK_VOTES 2
#define LEAST_AGREEMENT 0.1
/* Timers and a background thread end the warm-up, so its length varies by this much. */
#define WARM_UP_DEVIATION 0.4
/* Programs that share a core slow some methods more than others. */
#define CROWDED_DRIFT 0.15
#define ALMOST_ALL 0.9

SideWeights *ledger_sum_at(const Ledger *ledger, ChargePlace place)
{
    SideWeights *sums = xcalloc(ledger->suspects.count, sizeof *sums);
    for (size_t i = 0; i < ledger->charges.count; i++) {
        const Charge *charge = &ledger->charges.items[i];
        if (!charge->claimed && charge->at[place] != NO_ID)
            sums[charge->at[place]].weights[ledger->runs.items[charge->run].side] += charge->weight;
    }
    return sums;
}

void ledger_choose_at(Ledger *ledger, ChargePlace place, SuspectId suspect)
{
    for (size_t i = 0; i < ledger->charges.count; i++) {
        Charge *charge = &ledger->charges.items[i];
        charge->chosen = !charge->claimed && charge->at[place] == suspect;
    }
}

static double share_of(const Ledger *ledger, const SideWeights *sums, int side)
{
    return sums->weights[side] / ledger->whole[side];
}

double points_of(const Ledger *ledger, const Yardstick *yardstick, const SideWeights *sums)
{
    return share_of(ledger, sums, SIDE_SUBJECT) * yardstick->ratio -
           share_of(ledger, sums, SIDE_BASE);
}

/* Returns the squared distances of the runs from their side's share, in units of the variance of
 * independent samples. */
static double weigh_chosen(const Ledger *ledger, double shares[SIDE_COUNT])
{
    double *by_run = xcalloc(ledger->runs.count, sizeof *by_run);
    shares[SIDE_BASE] = shares[SIDE_SUBJECT] = 0;
    for (size_t i = 0; i < ledger->charges.count; i++)
        if (ledger->charges.items[i].chosen)
            by_run[ledger->charges.items[i].run] += ledger->charges.items[i].weight;
    for (size_t i = 0; i < ledger->runs.count; i++)
        shares[ledger->runs.items[i].side] += by_run[i];
    for (int side = 0; side < SIDE_COUNT; side++)
        shares[side] = fmin(shares[side] / ledger->whole[side], 1);
    double squares = 0;
    for (size_t i = 0; i < ledger->runs.count; i++) {
        const Run *run = &ledger->runs.items[i];
        double share = shares[run->side];
        if (run->whole > 0 && share > 0 && share < 1)
            squares += pow(by_run[i] / run->whole - share, 2) * run->count / (share * (1 - share));
    }
    free(by_run);
    return squares;
}

/* Without replicates: the variance that the difference of the shares gains, as far as the chosen
 * samples bunch in one stretch of a run, in its warm-up or in stalls, or the machine was busy. */
static double bunching_of_chosen(const Ledger *ledger)
{
    typedef struct {
        double whole, warming, stalls, polls, by_stretch[STRETCHES];
    } Sums;
    Sums *by_run = xcalloc(ledger->runs.count, sizeof *by_run);
    for (size_t i = 0; i < ledger->charges.count; i++) {
        const Charge *charge = &ledger->charges.items[i];
        if (!charge->chosen)
            continue;
        Sums *sums = &by_run[charge->run];
        sums->whole += charge->weight;
        sums->stalls += charge->stalls;
        sums->polls += charge->polls;
        sums->warming += charge->is_warming ? charge->weight : 0;
        for (size_t n = 0; n < STRETCHES; n++)
            sums->by_stretch[n] += charge->by_stretch[n];
    }
    double variance = 0;
    for (size_t i = 0; i < ledger->runs.count; i++) {
        const Run *run = &ledger->runs.items[i];
        double share = run->whole > 0 ? by_run[i].whole / run->whole : 0;
        double in_stretches = 0;
        for (size_t n = 0; n < STRETCHES; n++)
            in_stretches += fabs(by_run[i].by_stretch[n] - share * run->by_stretch[n]) / 2;
        double in_warm_up = by_run[i].warming - share * run->warming;
        double of_stalls = pow(1 - share, 2) * by_run[i].stalls +
                           pow(share, 2) * fmax(run->stalls - by_run[i].stalls, 0);
        /* The sampler itself puts a thread to sleep in a poll, so all those stalls grow together.
         */
        of_stalls += pow((by_run[i].polls - share * run->polls) / 2, 2);
        double of_neighbours = pow(CROWDED_DRIFT * share * (1 - share) * run->whole, 2);
        variance +=
            (pow(run->unevenness * in_stretches, 2) + pow(WARM_UP_DEVIATION * in_warm_up, 2) +
             run->crowding * (of_stalls + of_neighbours)) /
            pow(ledger->whole[run->side], 2);
    }
    free(by_run);
    return variance;
}

static size_t spare_runs(const Ledger *ledger)
{
    return ledger->run_count[SIDE_BASE] + ledger->run_count[SIDE_SUBJECT] - SIDE_COUNT;
}

typedef struct {
    double dispersion, bunching;
} Spread;

/* The two-proportion test, with the variance that dependent samples add. */
static double score_of(double base, double base_count, double subject, double subject_count,
                       Spread spread)
{
    double pooled = (base * base_count + subject * subject_count) / (base_count + subject_count);
    double variance = pooled * (1 - pooled) * (1 / base_count + 1 / subject_count);
    variance = variance * spread.dispersion + spread.bunching;
    return variance > 0 ? fabs(subject - base) / sqrt(variance) : 0;
}

static double limit_at(const Yardstick *yardstick, double chance)
{
    return yardstick->freedom ? stats_student_limit(chance / 2, yardstick->freedom)
                              : stats_normal_limit(chance / 2);
}

double difference_chance(const Difference *difference, const Yardstick *yardstick)
{
    if (!yardstick->freedom)
        return erfc(difference->score / M_SQRT2);
    Bounds exponent = {-12, 0};
    for (int step = 0; step < 12; step++) {
        double middle = (exponent.low + exponent.high) / 2;
        *(limit_at(yardstick, pow(10, middle)) > difference->score ? &exponent.low
                                                                   : &exponent.high) = middle;
    }
    return pow(10, exponent.high);
}

/* The change at the end of the benchmark's interval that is nearest to none, in deviations. */
static double timed_score(const Ledger *ledger, const BenchJudgement *timing,
                          const Difference *difference)
{
    const double *shares = difference->shares;
    double ratio = difference->points > 0 ? timing->low : timing->high;
    double least =
        (shares[SIDE_SUBJECT] * ratio - shares[SIDE_BASE]) * (difference->points > 0 ? 1 : -1);
    double variance = 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        double count = ledger->count[side] + 2; /* a share of 0 or 1 is not exact either */
        double share = (shares[side] * ledger->count[side] + 1) / count;
        variance += pow(side == SIDE_SUBJECT ? ratio : 1, 2) * share * (1 - share) / count;
    }
    return fmax(least, 0) / sqrt(variance);
}

/* Between optimised code and code that is not, or between jitted and precompiled code. */
static bool is_drastic(const Suspect *suspect)
{
    return MIN(code_kind_rank(suspect->ran_as[SIDE_BASE]),
               code_kind_rank(suspect->ran_as[SIDE_SUBJECT])) < code_kind_rank(CODE_OSR);
}

Difference difference_of_chosen(const Ledger *ledger, const Yardstick *yardstick,
                                const Suspect *host)
{
    TierChange tier = host && host->tier_is_certain ? host->tier : TIER_SAME;
    Difference difference = {0};
    double squares = weigh_chosen(ledger, difference.shares);
    double base = difference.shares[SIDE_BASE];
    double subject = difference.shares[SIDE_SUBJECT];
    double own = spare_runs(ledger) ? squares / (double)spare_runs(ledger) : 0;
    Spread spread = {fmax(yardstick->dispersion, own),
                     yardstick->freedom ? 0 : bunching_of_chosen(ledger)};
    double limit = limit_at(yardstick, EXPLAIN_ALPHA);
    difference.points = subject * yardstick->ratio - base;
    difference.score =
        score_of(base, ledger->count[SIDE_BASE], subject, ledger->count[SIDE_SUBJECT], spread);
    /* The slack keeps a change of just the limit from being lost to rounding. */
    double least = yardstick->least - 1e-9;
    difference.share_moved = fabs(subject - base) >= least && difference.score > limit;

    /* The share that it would have if nothing else had changed. */
    double whole_alone = subject + (1 - base) / yardstick->sample_ratio;
    double alone = whole_alone > 0 ? subject / whole_alone : base;
    double score_alone = score_of(base, ledger->count[SIDE_BASE], alone,
                                  ledger->count[SIDE_SUBJECT] * whole_alone, spread);
    bool is_large = fabs(difference.points) >= least && fmax(base, subject) >= least;
    bool stands_out = is_large && score_alone > limit && (alone > base) == (difference.points > 0);
    /* Only a firm anchor shows a change that another, larger one hides from the shares. */
    bool share_shows_it = difference.share_moved && (subject > base) == (difference.points > 0);
    bool is_hidden =
        yardstick->is_firm && yardstick->any_share_moved && fabs(alone - base) >= least;
    difference.beyond_noise = stands_out && (tier || share_shows_it || is_hidden);
    difference.score = difference.beyond_noise ? score_alone : difference.score;

    /* When most that ran is other code now, no share need move but that of the code itself. */
    int sign = tier == TIER_BETTER ? -1 : 1;
    bool is_most = fmin(base, subject) >= 0.5;
    bool is_unanchored = !yardstick->has_steady_methods && is_large && sign * difference.points > 0;
    if (tier && !difference.beyond_noise && is_drastic(host) && (is_most || is_unanchored) &&
        (!stands_out || sign * difference.points > 0)) {
        difference.score = score_of(0, ledger->count[SIDE_BASE], subject,
                                    ledger->count[SIDE_SUBJECT], (Spread){1, 0});
        difference.beyond_noise = difference.score > limit;
        difference.points = sign * difference.points > 0 ? difference.points : 0;
    }
    const BenchJudgement *timing = yardstick->timing;
    if (timing && timing->change != BENCH_UNSURE) {
        double score = timed_score(ledger, timing, &difference) / sqrt(spread.dispersion);
        difference.score = difference.beyond_noise ? fmax(score, difference.score) : score;
        difference.beyond_noise =
            timing->change != BENCH_SAME && is_large && difference.score > limit;
    }
    return difference;
}

typedef struct {
    SideWeights sums;
    double growth, variance; /* of the logarithm of its share */
    double votes;
} Voter;

typedef ARRAY(Voter) Voters;

static double agreement(const Voter *voter, double growth)
{
    return exp(-pow(voter->growth - growth, 2) / (2 * (voter->variance + 2 * DRIFT * DRIFT)));
}

/* A program that is mostly the framework has one owner, and its callees have to vote. */
static ChargePlace voting_place(const Ledger *ledger)
{
    SideWeights *sums = ledger_sum_at(ledger, AT_OWNER);
    ChargePlace place = AT_OWNER;
    for (size_t id = 0; id < ledger->suspects.count; id++)
        if (fmin(share_of(ledger, &sums[id], SIDE_BASE),
                 share_of(ledger, &sums[id], SIDE_SUBJECT)) > ALMOST_ALL)
            place = AT_STABLE;
    free(sums);
    return place;
}

static bool is_of_warm_up(const Suspect *suspect)
{
    bool replaced[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        replaced[side] =
            code_kind_rank(suspect->ran_as[side]) < code_kind_rank(suspect->sides[side].last_kind);
    return replaced[SIDE_BASE] != replaced[SIDE_SUBJECT];
}

static void find_voters(const Ledger *ledger, Voters *steady, Voters *changed)
{
    ChargePlace place = voting_place(ledger);
    SideWeights *sums = ledger_sum_at(ledger, place);
    for (size_t id = 0; id < ledger->suspects.count; id++) {
        const Suspect *suspect = &ledger->suspects.items[id];
        double base = share_of(ledger, &sums[id], SIDE_BASE);
        double subject = share_of(ledger, &sums[id], SIDE_SUBJECT);
        if (fmax(base, subject) < LEAST_VOTING_SHARE || fmin(base, subject) <= 0)
            continue;
        double fewest =
            fmin(base * ledger->count[SIDE_BASE], subject * ledger->count[SIDE_SUBJECT]);
        Voter voter = {sums[id], log(subject / base),
                       1 / (base * ledger->count[SIDE_BASE]) +
                           1 / (subject * ledger->count[SIDE_SUBJECT]),
                       fmin(fmax(base, subject) / VOTING_SHARE, 1) * fewest / (fewest + 5)};
        /* Only a guess: it may have been edited, or have met other data, to no effect. */
        if (suspect->profile ||
            suspect->sides[SIDE_BASE].il_size != suspect->sides[SIDE_SUBJECT].il_size)
            voter.votes /= 2;
        /* Beside the program's own methods, what none of them called is mostly startup. */
        if (place == AT_OWNER && !suspect->is_own && fmin(base, subject) < VOTING_SHARE)
            voter.votes /= 8;
        Voters *voters = suspect->tier || is_of_warm_up(suspect) ? changed : steady;
        ARRAY_PUSH(*voters, voter);
    }
    free(sums);
}

/* The growth of a method's share if its samples are as many as before. */
static double growth_at_equal_work(const Ledger *ledger)
{
    const double *amounts = ledger->whole;
    const Run *runs = ledger->runs.items;
    for (size_t i = 1; i < ledger->runs.count; i++)
        if (runs[i].input->trace->ranked->unit != runs[0].input->trace->ranked->unit)
            amounts = ledger->count;
    return log(amounts[SIDE_BASE] / (double)ledger->run_count[SIDE_BASE]) -
           log(amounts[SIDE_SUBJECT] / (double)ledger->run_count[SIDE_SUBJECT]);
}

static double support_for(const Ledger *ledger, const Voters *voters, const Voter *candidate,
                          const BenchJudgement *timing)
{
    double support = 0;
    for (size_t i = 0; i < voters->count; i++)
        support += voters->items[i].votes * agreement(&voters->items[i], candidate->growth);
    Voter exact = {.growth = candidate->growth};
    double equal_work = growth_at_equal_work(ledger);
    double bonus = candidate->growth < 0 ? SLOWDOWN_VOTES : 0;
    if (timing)
        bonus = BENCHMARK_VOTES * agreement(&exact, -log(timing->ratio));
    else if (fabs(equal_work) > EQUAL_TOTALS)
        bonus += FIXED_WORK_VOTES * agreement(&exact, equal_work);
    return support + bonus * candidate->votes;
}

/* One method that grows takes share from all others, which keep their proportions among
 * themselves. So the growth that most methods agree on is that of no change. */
static void elect_anchor(const Ledger *ledger, const Voters *voters, Yardstick *yardstick)
{
    const Voter *elected = voters->items;
    double most = 0;
    double runner_up = 0;
    for (size_t i = 0; i < voters->count; i++) {
        double support = support_for(ledger, voters, &voters->items[i], yardstick->timing);
        elected = support > most ? &voters->items[i] : elected;
        most = fmax(most, support);
    }
    SideWeights kept = {0};
    for (size_t i = 0; i < voters->count; i++) {
        const Voter *voter = &voters->items[i];
        if (agreement(voter, elected->growth) < LEAST_AGREEMENT)
            runner_up = fmax(runner_up, support_for(ledger, voters, voter, yardstick->timing));
        else
            for (int side = 0; side < SIDE_COUNT; side++)
                kept.weights[side] += voter->sums.weights[side];
    }
    yardstick->sample_ratio =
        share_of(ledger, &kept, SIDE_BASE) / share_of(ledger, &kept, SIDE_SUBJECT);
    yardstick->anchor = most - runner_up > 1.5 * SLOWDOWN_VOTES ? ANCHOR_METHODS : ANCHOR_DOUBTFUL;
}

static void choose_anchor(const Ledger *ledger, Yardstick *yardstick)
{
    Voters steady = {0};
    Voters changed = {0};
    find_voters(ledger, &steady, &changed);
    double votes = 0;
    for (size_t i = 0; i < steady.count; i++)
        votes += steady.items[i].votes;
    yardstick->has_steady_methods = changed.count ? votes >= 0.5 : votes > 0;
    if (yardstick->has_steady_methods) {
        elect_anchor(ledger, &steady, yardstick);
    } else {
        yardstick->anchor = ANCHOR_NONE;
        yardstick->sample_ratio = exp(-growth_at_equal_work(ledger));
    }
    yardstick->ratio = yardstick->sample_ratio;
    yardstick->is_firm = yardstick->anchor == ANCHOR_METHODS;
    ARRAY_FREE(steady);
    ARRAY_FREE(changed);
}

static bool is_hot(const Ledger *ledger, const SideWeights *sums)
{
    return fmax(share_of(ledger, sums, SIDE_BASE), share_of(ledger, sums, SIDE_SUBJECT)) >=
           LEAST_REPLICATED_CHANGE;
}

/* Pooled over the hot methods, since two or three runs say little about one of them. */
static void measure_noise(Ledger *ledger, Yardstick *yardstick)
{
    enum { MOST_METHODS_COUNTED = 3 };
    SideWeights *sums = ledger_sum_at(ledger, AT_STABLE);
    double squares = 0;
    size_t methods = 0;
    for (SuspectId id = 0; id < ledger->suspects.count; id++) {
        double shares[SIDE_COUNT];
        if (!is_hot(ledger, &sums[id]))
            continue;
        ledger_choose_at(ledger, AT_STABLE, id);
        squares += weigh_chosen(ledger, shares);
        methods++;
    }
    free(sums);
    yardstick->dispersion = fmax(1, squares / (double)(MAX(methods, 1U) * spare_runs(ledger)));
    if (ledger->run_count[SIDE_BASE] < 2 || ledger->run_count[SIDE_SUBJECT] < 2)
        return;
    yardstick->freedom = spare_runs(ledger) * MOST_METHODS_COUNTED;
    yardstick->least = LEAST_REPLICATED_CHANGE;
}

static bool any_share_moved(Ledger *ledger, const Yardstick *yardstick, ChargePlace place)
{
    SideWeights *sums = ledger_sum_at(ledger, place);
    bool moved = false;
    for (SuspectId id = 0; id < ledger->suspects.count && !moved; id++) {
        if (!is_hot(ledger, &sums[id]))
            continue;
        ledger_choose_at(ledger, place, id);
        moved = difference_of_chosen(ledger, yardstick, NULL).share_moved;
    }
    free(sums);
    return moved;
}

Yardstick yardstick_for(Ledger *ledger, const BenchJudgement *timing)
{
    Yardstick yardstick = {.timing = timing, .least = LEAST_CHANGE, .dispersion = 1};
    if (spare_runs(ledger))
        measure_noise(ledger, &yardstick);
    choose_anchor(ledger, &yardstick);
    if (timing) {
        yardstick.anchor = ANCHOR_BENCHMARK;
        yardstick.ratio = timing->ratio;
    }
    yardstick.any_share_moved = any_share_moved(ledger, &yardstick, AT_OWNER) ||
                                any_share_moved(ledger, &yardstick, AT_STABLE) ||
                                any_share_moved(ledger, &yardstick, AT_CHANGED);
    return yardstick;
}
