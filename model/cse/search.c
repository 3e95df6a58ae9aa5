#include "model/cse/search.h"

#include <math.h>
#include <string.h>

#include "model/core/sort.h"

/* Duplicates and screened masks cost no budget, but must come to an end too. */
enum { MOST_MASKS_PER_TIMING = 16, REFERENCE_BITS = 32 };
/* A mask that looks like a win gets up to so many times the plan's launches, if they are noisy. */
enum { NOISY_FACTOR = 3 };
/* A few launches can agree by luck, so their deviation never counts as less than this. */
#define LEAST_NOISE 0.01

size_t cse_count(const CseBenchmark *benchmark, CseState state)
{
    size_t count = 0;
    for (size_t i = 0; i < benchmark->experiments.count; i++)
        count += benchmark->experiments.items[i].state == state &&
                 !benchmark->experiments.items[i].folded;
    return count;
}

/* The experiments that were timed or failed, or are running, but for those queued by hand. */
static size_t cse_spent(const CseBenchmark *benchmark)
{
    size_t spent = 0;
    for (size_t i = 0; i < benchmark->experiments.count; i++) {
        const CseExperiment *experiment = &benchmark->experiments.items[i];
        CseState state = experiment->state;
        spent += !experiment->by_hand && (state == CSE_DONE || state == CSE_RUNNING ||
                                          state == CSE_ERROR || i == CSE_DEFAULT);
    }
    return spent;
}

/* The default is never queued alone: it is timed beside the first experiment on each host. */
static uint32_t next_queued(const CseBenchmark *benchmark, bool within_budget)
{
    uint32_t next = NO_ID;
    for (uint32_t i = CSE_DEFAULT + 1; i < benchmark->experiments.count; i++) {
        const CseExperiment *experiment = &benchmark->experiments.items[i];
        if (experiment->state == CSE_QUEUED && experiment->by_hand)
            return i;
        if (experiment->state == CSE_QUEUED && within_budget && next == NO_ID)
            next = i;
    }
    return next;
}

static bool is_busy(const CseBenchmark *benchmark)
{
    for (size_t i = 0; i < benchmark->experiments.count; i++)
        if (benchmark->experiments.items[i].runner)
            return true;
    return false;
}

static void add_if_new(const CseBenchmark *benchmark, uint64_t mask, CseStep *step)
{
    if (cse_find_mask(benchmark, mask) == NO_ID)
        step->masks[step->mask_count++] = mask;
}

/* The likeliest gains come first: adding a costly CSE, and then leaving out a cheap one. */
static bool expand(const CseBenchmark *benchmark, uint32_t index, CseStep *step)
{
    const CseExperiment *experiment = &benchmark->experiments.items[index];
    uint64_t performed = experiment->code.performed;
    *step = (CseStep){.kind = STEP_EXPAND, .index = index};
    for (unsigned bit = 0; experiment->has_mask && bit < CSE_MOST_BITS; bit++)
        if ((experiment->code.offered & ~performed) >> bit & 1)
            add_if_new(benchmark, performed | (uint64_t)1 << bit, step);
    /* A search of version 1 only added, and must stay finished. */
    for (unsigned bit = CSE_MOST_BITS; benchmark->rules.launches && bit--;)
        if (experiment->has_mask && performed >> bit & 1)
            add_if_new(benchmark, performed & ~((uint64_t)1 << bit), step);
    return step->mask_count > 0;
}

/* The timed ones first, by their ratio. Then the rest, since a CSE that changes nothing alone, or
 * that looks costly, may still lead to new code. */
static bool expand_fastest(const CseBenchmark *benchmark, CseStep *step)
{
    size_t count = benchmark->experiments.count;
    double *keys = xmalloc(count, sizeof *keys);
    for (uint32_t i = 0; i < count; i++) {
        double ratio = benchmark->experiments.items[i].state == CSE_DONE
                           ? cse_search_figures(benchmark, i).ratio
                           : NAN;
        keys[i] = isnan(ratio) ? INFINITY : ratio;
    }
    uint32_t *order = sort_new_ids(count, sort_by_rising_double, keys);
    bool found = false;
    for (size_t i = 0; i < count && !found; i++) {
        const CseExperiment *experiment = &benchmark->experiments.items[order[i]];
        found = experiment->compiled && experiment->state != CSE_ERROR &&
                expand(benchmark, order[i], step);
    }
    free(order);
    free(keys);
    return found;
}

/* The factor by which so many launches may be off: two standard errors. */
static double margin_of(double noise, size_t launches)
{
    return exp(2 * fmax(noise, LEAST_NOISE) / sqrt((double)launches));
}

static bool is_noisy(const CseLaunches *launches, double wanted)
{
    double *times = xmalloc(launches->count, sizeof *times);
    size_t count = 0;
    for (size_t i = 0; i < launches->count; i++)
        if (strcmp(launches->items[i].host, launches->items[0].host) == 0)
            times[count++] = launches->items[i].time;
    bool noisy = cse_deviation(times, count) > wanted * sqrt((double)count);
    free(times);
    return noisy;
}

/* A mask is launched again only while that may change which one is confirmed. */
static uint32_t next_contender(const CseBenchmark *benchmark)
{
    const CseRules *rules = &benchmark->rules;
    uint32_t best = rules->launches ? cse_best(benchmark) : NO_ID;
    if (best == NO_ID)
        return NO_ID;
    double noise = cse_noise(benchmark);
    double limit = 1 - benchmark->threshold;
    double least = cse_search_figures(benchmark, best).ratio;
    for (uint32_t i = CSE_DEFAULT + 1; i < benchmark->experiments.count; i++) {
        const CseExperiment *experiment = &benchmark->experiments.items[i];
        size_t count = experiment->launches.count;
        if (experiment->state != CSE_DONE || experiment->runner || !count ||
            count >= NOISY_FACTOR * rules->launches)
            continue;
        if (experiment->in_full && count < rules->launches)
            return i;
        double ratio = cse_search_figures(benchmark, i).ratio;
        double margin = margin_of(noise, count);
        if (!experiment->rematch.count &&
            (count < rules->launches ? ratio < fmin(limit, least) * margin
                                     : ratio < fmin(limit, least * margin) &&
                                           is_noisy(&experiment->launches, rules->noise)))
            return i;
    }
    return NO_ID;
}

bool cse_was_dropped(const CseBenchmark *benchmark, uint32_t index)
{
    const CseExperiment *experiment = &benchmark->experiments.items[index];
    return index != CSE_DEFAULT && experiment->state == CSE_DONE && !experiment->runner &&
           !experiment->in_full && !experiment->rematch.count &&
           experiment->launches.count < benchmark->rules.launches;
}

bool cse_is_clear_winner(const CseBenchmark *benchmark, uint32_t index)
{
    CseFigures figures = cse_search_figures(benchmark, index);
    return figures.ratio * margin_of(cse_noise(benchmark), MAX(figures.launches, 1)) <
           1 - benchmark->threshold;
}

/* Most searches end without a win, and a trial shows that sooner than a round would. */
static CseStepKind confirmation_of(const CseBenchmark *benchmark, uint32_t best)
{
    const CseExperiment *experiment = &benchmark->experiments.items[best];
    if (experiment->rematch_rounds >= CSE_REMATCH_ROUNDS ||
        cse_rematch_outcome(benchmark, best) != OUTCOME_UNSURE)
        return STEP_NONE;
    if (experiment->rematch_rounds || benchmark->rules.confirm_launches <= CSE_TRIAL_LAUNCHES)
        return STEP_REMATCH;
    if (!experiment->rematch.count)
        return cse_is_clear_winner(benchmark, best) ? STEP_REMATCH : STEP_TRIAL;
    /* Brief launches cost a fraction of whole ones, so they go on until a win is in sight. */
    CseFigures figures = cse_figures(benchmark, best);
    if (!experiment->trial_was_brief || figures.high < 1)
        return STEP_REMATCH;
    if (experiment->rematch.count < CSE_REMATCH_ROUNDS * benchmark->rules.confirm_launches)
        return STEP_TRIAL;
    return figures.ratio < 1 - benchmark->threshold ? STEP_REMATCH : STEP_NONE;
}

CseStep cse_next_step(const CseBenchmark *benchmark, size_t budget)
{
    CseStep step = {.kind = STEP_NONE};
    if (benchmark->skipped || benchmark->error)
        return step;
    if (!benchmark->experiments.count)
        return (CseStep){.kind = STEP_PREPARE};
    if (cse_find_mask(benchmark, 0) == NO_ID)
        return (CseStep){STEP_EXPAND, NO_ID, .mask_count = 1};
    bool within_budget = cse_spent(benchmark) < budget;
    uint32_t queued = next_queued(benchmark, within_budget);
    uint32_t contender = queued != NO_ID && benchmark->experiments.items[queued].by_hand
                             ? NO_ID
                             : next_contender(benchmark);
    if (contender != NO_ID)
        return (CseStep){STEP_TIME, .index = contender};
    if (queued != NO_ID)
        return (CseStep){benchmark->experiments.items[queued].compiled ? STEP_TIME : STEP_COMPILE,
                         .index = queued};
    if (is_busy(benchmark))
        return (CseStep){.kind = STEP_WAIT};
    if (within_budget &&
        benchmark->experiments.count < MOST_MASKS_PER_TIMING * budget + CSE_MOST_BITS &&
        expand_fastest(benchmark, &step))
        return step;
    uint32_t best = cse_best(benchmark);
    return (CseStep){best == NO_ID ? STEP_NONE : confirmation_of(benchmark, best), .index = best};
}

double cse_most_masks(const CseBenchmark *benchmark, size_t budget)
{
    double by_hand = 0;
    for (size_t i = 0; i < benchmark->experiments.count; i++)
        by_hand += benchmark->experiments.items[i].by_hand;
    return fmin(benchmark->width ? exp2(benchmark->width) : INFINITY, (double)budget + by_hand);
}

/* Of the rows reached so far, the fastest that is not yet expanded; the earliest on a tie. */
static uint32_t next_to_expand(const CseBenchmark *benchmark, const bool *expanded, size_t count)
{
    const CseExperiment *rows = benchmark->experiments.items;
    uint32_t fastest = NO_ID;
    for (uint32_t i = CSE_DEFAULT + 1; i < count; i++)
        if ((rows[i].parent != NO_ID || !rows[i].mask) && !expanded[i] &&
            rows[i].state == CSE_DONE &&
            (fastest == NO_ID || rows[i].stated_time < rows[fastest].stated_time))
            fastest = i;
    return fastest;
}

void cse_replay_reference(CseBenchmark *benchmark)
{
    size_t count = benchmark->experiments.count;
    double cses = count ? benchmark->experiments.items[CSE_DEFAULT].code.cse_count : 0;
    if (!(cses > 0))
        return;
    /* It takes the default's N CSEs for bits 0 to N - 1. */
    unsigned width = (unsigned)fmin(cses, REFERENCE_BITS);
    cse_widen(benchmark, cse_low_bits(width));
    Map by_mask = {0};
    for (uint32_t i = CSE_DEFAULT + 1; i < count; i++)
        map_put(&by_mask, benchmark->experiments.items[i].mask, i);
    if (map_get(&by_mask, 0) == NO_ID)
        cse_add_experiment(benchmark, 0, NO_ID);
    bool *expanded = xcalloc(count, sizeof *expanded);
    while (benchmark->experiments.count == count) {
        uint32_t parent = next_to_expand(benchmark, expanded, count);
        if (parent == NO_ID)
            break;
        expanded[parent] = true;
        for (unsigned bit = 0; bit < width; bit++) {
            uint64_t mask = benchmark->experiments.items[parent].mask | (uint64_t)1 << bit;
            uint32_t row = map_get(&by_mask, mask);
            if (row == NO_ID)
                cse_add_experiment(benchmark, mask, parent);
            else if (row != parent && benchmark->experiments.items[row].parent == NO_ID)
                benchmark->experiments.items[row].parent = parent;
        }
    }
    free(expanded);
    map_free(&by_mask);
}

const char *cse_standing_name(CseStandingKind kind)
{
    static const char *const names[] = {"win",        "no win",  "unsure",
                                        "unfinished", "skipped", "error"};
    return names[kind];
}

static void judge(const CseResults *results, const CseBenchmark *benchmark, CseStanding *standing,
                  Text *reason)
{
    static const CseStandingKind kinds[] = {STANDING_WIN, STANDING_NO_WIN, STANDING_UNSURE};
    const CseFigures *figures = &standing->figures;
    if (standing->best == NO_ID) {
        CseStep more;
        bool all_tried = !cse_count(benchmark, CSE_ERROR) && !expand_fastest(benchmark, &more) &&
                         next_queued(benchmark, true) == NO_ID &&
                         !cse_count(benchmark, CSE_SCREENED) && !results->from_table;
        standing->kind = all_tried ? STANDING_NO_WIN : STANDING_UNSURE;
        text_add(reason, all_tried                        ? "every mask gives the default's code"
                         : cse_count(benchmark, CSE_DONE) ? "nothing but the default has a time"
                                                          : "nothing was timed");
        if (cse_count(benchmark, CSE_ERROR))
            text_printf(reason, "; %s failed",
                        show_counted((double)cse_count(benchmark, CSE_ERROR), "mask").text);
        return;
    }
    standing->kind = kinds[cse_rematch_outcome(benchmark, standing->best)];
    text_printf(reason,
                standing->kind == STANDING_WIN ? "mask %s" : "the best alternative, mask %s,",
                cse_label(benchmark, standing->best).text);
    bool is_faster = figures->ratio < 1;
    text_printf(reason, " is %.1f%% %s than the default", 100 * fabs(figures->ratio - 1),
                is_faster ? "faster" : "slower");
    if (!isnan(figures->low))
        text_printf(reason, " (confidence interval %.1f%% to %.1f%%)",
                    100 * (is_faster ? 1 - figures->high : figures->low - 1),
                    100 * (is_faster ? 1 - figures->low : figures->high - 1));
    if (standing->kind != STANDING_WIN && !results->from_table)
        text_printf(reason, "; a win needs %s faster%s", show_limit(benchmark->threshold).text,
                    standing->kind == STANDING_UNSURE ? ", and the noise is too large to tell"
                                                      : "");
    if (results->from_reference)
        text_add(reason, ", in one run that was not repeated");
    else if (results->from_table)
        text_add(reason, ", but a table cannot confirm that; open its results folder");
}

CseStanding cse_standing(const CseResults *results, const CseBenchmark *benchmark, Arena *arena)
{
    CseStanding standing = {
        .best = cse_best(benchmark), .figures = {NAN, NAN, NAN, NAN, 0}, .benchmark = benchmark};
    Text reason = {0};
    if (standing.best != NO_ID)
        standing.figures = cse_figures(benchmark, standing.best);
    if (benchmark->error || benchmark->skipped) {
        standing.kind = benchmark->error ? STANDING_ERROR : STANDING_SKIPPED;
        text_add(&reason, benchmark->error ? benchmark->error : benchmark->skipped);
    } else if (!results->from_table &&
               cse_next_step(benchmark, results->budget).kind != STEP_NONE) {
        standing.kind = STANDING_UNFINISHED;
        text_printf(&reason, "%s timed",
                    show_counted((double)cse_count(benchmark, CSE_DONE), "mask").text);
        if (standing.best != NO_ID)
            text_printf(&reason, "; the best so far, %s, takes %.3f times the default's time",
                        cse_label(benchmark, standing.best).text, standing.figures.ratio);
    } else {
        judge(results, benchmark, &standing, &reason);
    }
    standing.reason = arena_strdup(arena, text_str(&reason));
    text_free(&reason);
    return standing;
}
