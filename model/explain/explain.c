#include "model/explain/explain.h"

#include <math.h>

#include "model/core/sort.h"
#include "model/explain/rerun.h"

enum { MOST_SPREAD_ROWS = 4 };

static bool is_worth_a_test(const Explanation *explanation, const SideWeights *sums,
                            const Suspect *suspect)
{
    const Ledger *ledger = &explanation->ledger;
    return fabs(points_of(ledger, &explanation->yardstick, sums)) >=
               explanation->yardstick.least / 2 ||
           (suspect->tier &&
            sums->weights[SIDE_SUBJECT] >= LEAST_CHANGE * ledger->whole[SIDE_SUBJECT]);
}

static void absorb(Blame *into, const Blame *other)
{
    into->difference.points += other->difference.points;
    into->difference.score = fmax(into->difference.score, other->difference.score);
    for (int side = 0; side < SIDE_COUNT; side++)
        into->difference.shares[side] += other->difference.shares[side];
}

/* A callee may be named for its own samples and for those that ended in its caller. */
static void add_blame(Explanation *explanation, Blame blame)
{
    Ledger *ledger = &explanation->ledger;
    for (size_t i = 0; i < ledger->charges.count; i++)
        ledger->charges.items[i].claimed |= ledger->charges.items[i].chosen;
    for (size_t i = 0; i < explanation->blames.count; i++) {
        Blame *known = &explanation->blames.items[i];
        if (known->method != blame.method || known->sign != blame.sign)
            continue;
        if (blame.confidence > known->confidence || (known->is_unsampled && !blame.is_unsampled)) {
            Blame weaker = *known;
            *known = blame;
            blame = weaker;
        }
        absorb(known, &blame);
        return;
    }
    ARRAY_PUSH(explanation->blames, blame);
}

static void choose_moved(Ledger *ledger, ChargePlace place, SuspectId host, SuspectId moved)
{
    for (size_t i = 0; i < ledger->charges.count; i++) {
        Charge *charge = &ledger->charges.items[i];
        charge->chosen =
            !charge->claimed && charge->at[place] == host && charge->at[AT_MOVED] == moved;
    }
}

/* The frames below the chosen charges that account for a notable part of their change. */
static IdList find_moved(const Explanation *explanation, SuspectId host, const Difference *whole)
{
    const Ledger *ledger = &explanation->ledger;
    SideWeights *sums = xcalloc(ledger->suspects.count, sizeof *sums);
    for (size_t i = 0; i < ledger->charges.count; i++) {
        const Charge *charge = &ledger->charges.items[i];
        if (charge->chosen && charge->at[AT_MOVED] != NO_ID)
            sums[charge->at[AT_MOVED]].weights[ledger->runs.items[charge->run].side] +=
                charge->weight;
    }
    IdList found = {0};
    for (SuspectId id = 0; id < ledger->suspects.count; id++) {
        double points = points_of(ledger, &explanation->yardstick, &sums[id]);
        double part = points / whole->points;
        /* A part of the framework is of interest only if it is most of the change, and its
         * caller was not edited to call it. */
        if (ledger->suspects.items[id].is_own
                ? part >= 0.5 || (part >= 0.2 && fabs(points) >= explanation->yardstick.least)
                : part >= 0.7 && !suspect_has_other_il(&ledger->suspects.items[host]) &&
                      ledger->suspects.items[id].kind == METHOD_MANAGED)
            ARRAY_PUSH(found, id);
    }
    free(sums);
    return found;
}

/* A callee that was named for its caller's samples answers for its own too, if they went the same
 * way. */
static void add_own_samples(Explanation *explanation, Blame blame)
{
    ledger_choose_at(&explanation->ledger, AT_OWNER, blame.method);
    blame.difference = difference_of_chosen(&explanation->ledger, &explanation->yardstick, NULL);
    if (blame.sign * blame.difference.points > 0)
        add_blame(explanation, blame);
}

/* A frame that comes or goes may only move time to or from its caller, so the two are tested
 * together. The row is then named for the frame. */
static void blame_family(Explanation *explanation, ChargePlace place, SuspectId host,
                         Difference whole)
{
    Ledger *ledger = &explanation->ledger;
    const Yardstick *yardstick = &explanation->yardstick;
    Blame blame = blame_chosen(ledger, yardstick, host, NO_ID, whole);
    bool host_is_cause = blame.method == host && why_of(blame.ground) <= WHY_PROFILE &&
                         blame.ground != GROUND_TIER_BELOW;
    IdList moved = host_is_cause ? (IdList){0} : find_moved(explanation, host, &whole);
    if (!moved.count) {
        add_blame(explanation, blame);
        if (blame.is_unsampled)
            add_own_samples(explanation, blame);
        return;
    }
    for (size_t i = 0; i < moved.count; i++) {
        choose_moved(ledger, place, host, moved.items[i]);
        Difference part = difference_of_chosen(ledger, yardstick, NULL);
        /* What is left over may be a change of its own. */
        if (moved.count == 1 && part.points / whole.points >= 0.75) {
            ledger_choose_at(ledger, place, host);
            part = whole;
        }
        add_blame(explanation, blame_chosen(ledger, yardstick, host, moved.items[i], part));
    }
    ledger_choose_at(ledger, place, host);
    Difference rest = difference_of_chosen(ledger, yardstick, NULL);
    if (rest.beyond_noise && (rest.points > 0) == (whole.points > 0))
        add_blame(explanation, blame_chosen(ledger, yardstick, host, NO_ID, rest));
    ARRAY_FREE(moved);
}

static void blame_at(Explanation *explanation, ChargePlace place)
{
    Ledger *ledger = &explanation->ledger;
    SideWeights *sums = ledger_sum_at(ledger, place);
    for (SuspectId id = 0; id < ledger->suspects.count; id++) {
        const Suspect *suspect = &ledger->suspects.items[id];
        if (!is_worth_a_test(explanation, &sums[id], suspect))
            continue;
        ledger_choose_at(ledger, place, id);
        Difference difference = difference_of_chosen(ledger, &explanation->yardstick, suspect);
        int sign = difference.points < 0 ? -1 : 1;
        /* Otherwise the framework only does what its caller asks of it. */
        bool has_cause = suspect_tier_explains(suspect, sign) ||
                         suspect_profile_explains(suspect, sign) || suspect_has_other_il(suspect);
        if (difference.beyond_noise && (place != AT_CHANGED || has_cause))
            blame_family(explanation, place, id, difference);
    }
    free(sums);
}

static bool passes_through(const Ledger *ledger, const Charge *charge, SuspectId suspect)
{
    const Run *run = &ledger->runs.items[charge->run];
    for (StackId stack = charge->stack; stack != EMPTY_STACK; stack = run_caller_of(run, stack))
        if (run_suspect_at(run, stack) == suspect)
            return true;
    return false;
}

static SideWeights *sum_unclaimed_totals(const Ledger *ledger)
{
    SideWeights *sums = xcalloc(ledger->suspects.count, sizeof *sums);
    size_t *seen = xcalloc(ledger->suspects.count, sizeof *seen);
    for (size_t i = 0; i < ledger->charges.count; i++) {
        const Charge *charge = &ledger->charges.items[i];
        const Run *run = &ledger->runs.items[charge->run];
        for (StackId stack = charge->claimed ? EMPTY_STACK : charge->stack; stack != EMPTY_STACK;
             stack = run_caller_of(run, stack)) {
            SuspectId id = run_suspect_at(run, stack);
            sums[id].weights[run->side] += seen[id] == i + 1 ? 0 : charge->weight;
            seen[id] = i + 1;
        }
    }
    free(seen);
    return sums;
}

static int by_weight(const void *context, uint32_t a, uint32_t b)
{
    const SideWeights *sums = context;
    return COMPARE(sums[a].weights[SIDE_BASE] + sums[a].weights[SIDE_SUBJECT],
                   sums[b].weights[SIDE_BASE] + sums[b].weights[SIDE_SUBJECT]);
}

/* What lies mostly in the method itself has had its test, and gets no second. */
static bool is_one_method(const Explanation *explanation, SuspectId id, const Difference *total)
{
    SideWeights *sums = ledger_sum_at(&explanation->ledger, AT_OWNER);
    double own = points_of(&explanation->ledger, &explanation->yardstick, &sums[id]);
    free(sums);
    return own / total->points > 0.7;
}

/* Many methods may each grow by too little. The innermost caller of them all is named. */
static bool blame_spread(Explanation *explanation)
{
    Ledger *ledger = &explanation->ledger;
    Yardstick yardstick = explanation->yardstick;
    /* Totals add up the noise of all their parts, so they have to move twice as far. */
    yardstick.least *= 2;
    SideWeights *sums = sum_unclaimed_totals(ledger);
    IdList candidates = {0};
    for (SuspectId id = 0; id < ledger->suspects.count; id++)
        if (!ledger->suspects.items[id].moved &&
            fabs(points_of(ledger, &yardstick, &sums[id])) >= yardstick.least)
            ARRAY_PUSH(candidates, id);
    sort_ids(candidates.items, candidates.count, by_weight, sums);
    bool found = false;
    for (size_t n = 0; n < candidates.count && !found; n++) {
        for (size_t i = 0; i < ledger->charges.count; i++) {
            Charge *charge = &ledger->charges.items[i];
            charge->chosen =
                !charge->claimed && passes_through(ledger, charge, candidates.items[n]);
        }
        Difference difference = difference_of_chosen(ledger, &yardstick, NULL);
        found = difference.beyond_noise && difference.share_moved &&
                (difference.shares[SIDE_SUBJECT] > difference.shares[SIDE_BASE]) ==
                    (difference.points > 0) &&
                !is_one_method(explanation, candidates.items[n], &difference);
        if (!found)
            continue;
        Blame blame = blame_chosen(ledger, &yardstick, candidates.items[n], NO_ID, difference);
        if (blame.ground == GROUND_SAME_CODE) {
            blame.ground = GROUND_SPREAD;
            blame.confidence = POSSIBLE;
        }
        add_blame(explanation, blame);
    }
    ARRAY_FREE(candidates);
    free(sums);
    return found;
}

/* A caller that shows no change of its own, and grows along with its callee. */
static bool echoes(const Ledger *ledger, const Blame *caller, const Blame *callee)
{
    return caller->ground == GROUND_SAME_CODE && caller->inner == NO_ID &&
           caller->sign == callee->sign &&
           !suspect_has_other_size(&ledger->suspects.items[caller->method]) &&
           suspect_only_calls(ledger, caller->method, callee->host,
                              caller->sign > 0 ? SIDE_BASE : SIDE_SUBJECT) &&
           fabs(caller->difference.points) < fabs(callee->difference.points);
}

static void merge_echoes(Explanation *explanation)
{
    Blame *blames = explanation->blames.items;
    for (size_t i = explanation->blames.count; i-- > 0;) {
        for (size_t n = 0; n < explanation->blames.count; n++) {
            if (echoes(&explanation->ledger, &blames[i], &blames[n])) {
                absorb(&blames[n], &blames[i]);
                blames[i] = blames[--explanation->blames.count];
                break;
            }
        }
    }
}

static void withhold_machine_noise(Explanation *explanation)
{
    size_t kept = 0;
    for (size_t i = 0; i < explanation->blames.count; i++) {
        Blame blame = explanation->blames.items[i];
        if (machine_could_cause(&explanation->ledger, &blame))
            ARRAY_PUSH(explanation->withheld, blame);
        else
            explanation->blames.items[kept++] = blame;
    }
    explanation->blames.count = kept;
}

/* After a close vote, the samples that no row claimed are the better anchor. */
static void anchor_on_the_rest(Explanation *explanation)
{
    Blame *blames = explanation->blames.items;
    double rest[SIDE_COUNT] = {1, 1};
    for (size_t i = 0; i < explanation->blames.count; i++)
        for (int side = 0; side < SIDE_COUNT; side++)
            rest[side] -= blames[i].difference.shares[side];
    if (fmin(rest[SIDE_BASE], rest[SIDE_SUBJECT]) < LEAST_CHANGE)
        return;
    double ratio = rest[SIDE_BASE] / rest[SIDE_SUBJECT];
    for (size_t i = 0; i < explanation->blames.count; i++) {
        const double *shares = blames[i].difference.shares;
        if (blames[i].sign * (shares[SIDE_SUBJECT] * ratio - shares[SIDE_BASE]) <
            explanation->yardstick.least)
            return;
    }
    explanation->yardstick.ratio = ratio;
    for (size_t i = 0; i < explanation->blames.count; i++) {
        Difference *difference = &blames[i].difference;
        difference->points =
            difference->shares[SIDE_SUBJECT] * ratio - difference->shares[SIDE_BASE];
    }
}

static int by_size(const void *a, const void *b)
{
    const Blame *left = a;
    const Blame *right = b;
    int order = COMPARE(fabs(right->difference.points), fabs(left->difference.points));
    return order ? order : COMPARE(left->method, right->method);
}

static Confidence most_confidence(const Explanation *explanation)
{
    const Ledger *ledger = &explanation->ledger;
    const Yardstick *yardstick = &explanation->yardstick;
    bool has_gaps = false;
    for (size_t i = 0; i < ledger->runs.count; i++)
        has_gaps |= quality_has_gaps(&ledger->runs.items[i].input->quality);
    return has_gaps || (yardstick->timing && yardstick->timing->change == BENCH_UNSURE) ? LIKELY
                                                                                        : SURE;
}

Explanation explain(Runs runs, const ProfileSides *profiles, const BenchJudgement *timing)
{
    Explanation explanation = {.ledger = ledger_build(runs)};
    Ledger *ledger = &explanation.ledger;
    explanation.has_samples = ledger->count[SIDE_BASE] > 0 && ledger->count[SIDE_SUBJECT] > 0;
    if (!explanation.has_samples)
        return explanation;
    explanation.audit = suspects_examine(ledger, profiles);
    explanation.yardstick = yardstick_for(ledger, timing);
    blame_at(&explanation, AT_CHANGED);
    blame_at(&explanation, AT_OWNER);
    blame_at(&explanation, AT_STABLE);
    for (int row = 0; row < MOST_SPREAD_ROWS && blame_spread(&explanation);)
        row++;
    merge_echoes(&explanation);
    if (!timing && !explanation.yardstick.freedom && ledger_is_rerun(ledger))
        withhold_machine_noise(&explanation);
    if (explanation.yardstick.anchor == ANCHOR_DOUBTFUL)
        anchor_on_the_rest(&explanation);

    explanation.remainder = explanation.yardstick.ratio - 1;
    Confidence most = most_confidence(&explanation);
    for (size_t i = 0; i < explanation.blames.count; i++) {
        Blame *blame = &explanation.blames.items[i];
        bool rests_on_anchor =
            explanation.yardstick.anchor >= ANCHOR_DOUBTFUL && why_of(blame->ground) == WHY_WORK;
        blame->confidence = rests_on_anchor ? POSSIBLE : MIN(blame->confidence, most);
        explanation.remainder -= blame->difference.points;
    }
    if (explanation.blames.count)
        qsort(explanation.blames.items, explanation.blames.count, sizeof(Blame), by_size);
    return explanation;
}

void explanation_free(Explanation *explanation)
{
    ledger_free(&explanation->ledger);
    audit_free(&explanation->audit);
    ARRAY_FREE(explanation->blames);
    ARRAY_FREE(explanation->withheld);
}
