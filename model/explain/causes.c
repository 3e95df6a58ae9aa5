#include "model/explain/causes.h"

#include <math.h>

/* Two compilations of the same IL with much the same profile differ by less. */
#define NOTABLE_SIZE_CHANGE 0.1

Why why_of(Ground ground)
{
    return ground <= GROUND_TIER_BELOW ? WHY_TIER
           : ground == GROUND_PROFILE  ? WHY_PROFILE
           : ground <= GROUND_INLINING ? WHY_NEW
           : ground <= GROUND_EDITED   ? WHY_WORK
                                       : WHY_UNKNOWN;
}

const char *why_name(Why why)
{
    static const char *const names[] = {"tier", "profile", "work", "new", "unknown"};
    return names[why];
}

const char *confidence_name(Confidence confidence)
{
    static const char *const names[] = {"possible", "likely", "sure"};
    return names[confidence];
}

/* The side on which the samples are more. */
static int heavy_side(const Blame *blame)
{
    return blame->sign > 0 ? SIDE_SUBJECT : SIDE_BASE;
}

static const Suspect *suspect_of(const Ledger *ledger, SuspectId id)
{
    return &ledger->suspects.items[id];
}

static const InlineLink *link_of(const Ledger *ledger, SuspectId caller, SuspectId callee)
{
    uint32_t id = map_get(&ledger->link_by_pair, map_pair(caller, callee));
    return id == NO_ID ? NULL : &ledger->links.items[id];
}

static Blame concluded(Blame blame, Ground ground, Confidence confidence)
{
    blame.ground = ground;
    blame.confidence = confidence;
    return blame;
}

/* Parts of the change, by where the samples end. */
typedef struct {
    double in_host, in_largest, in_other_tiers;
    SuspectId largest, largest_of_other_tier;
} Leaves;

static Leaves weigh_leaves(const Ledger *ledger, const Yardstick *yardstick, const Blame *blame)
{
    SideWeights *sums = xcalloc(ledger->suspects.count, sizeof *sums);
    for (size_t i = 0; i < ledger->charges.count; i++) {
        const Charge *charge = &ledger->charges.items[i];
        if (charge->chosen)
            sums[charge->at[AT_LEAF]].weights[ledger->runs.items[charge->run].side] +=
                charge->weight;
    }
    Leaves leaves = {.largest = NO_ID, .largest_of_other_tier = NO_ID};
    double most_of_other_tier = 0;
    double whole = fmax(fabs(blame->difference.points), 1e-9);
    for (SuspectId id = 0; id < ledger->suspects.count; id++) {
        double part = blame->sign * points_of(ledger, yardstick, &sums[id]) / whole;
        leaves.in_host += id == blame->host ? part : 0;
        if (part > leaves.in_largest) {
            leaves.in_largest = part;
            leaves.largest = id;
        }
        if (!suspect_tier_explains(suspect_of(ledger, id), blame->sign))
            continue;
        leaves.in_other_tiers += part;
        if (part > most_of_other_tier) {
            most_of_other_tier = part;
            leaves.largest_of_other_tier = id;
        }
    }
    free(sums);
    return leaves;
}

static bool has_sizes(const Suspect *suspect)
{
    return suspect->sides[SIDE_BASE].code_size && suspect->sides[SIDE_SUBJECT].code_size &&
           suspect->sides[SIDE_BASE].last_kind == suspect->sides[SIDE_SUBJECT].last_kind;
}

static double size_change(const Suspect *suspect)
{
    return has_sizes(suspect) ? fabs(log((double)suspect->sides[SIDE_SUBJECT].code_size /
                                         suspect->sides[SIDE_BASE].code_size))
                              : 0;
}

bool suspect_has_other_size(const Suspect *suspect)
{
    return size_change(suspect) > NOTABLE_SIZE_CHANGE;
}

static bool says_inlining_changed(const InlineLink *link, int heavy)
{
    return link && link->inlined[!heavy] && link->refused[heavy] && !link->inlined[heavy];
}

static Blame blame_same_method(const Ledger *ledger, Blame blame)
{
    const Suspect *method = suspect_of(ledger, blame.method);
    if (method->kind != METHOD_MANAGED)
        return concluded(blame, GROUND_NOT_MANAGED, POSSIBLE);
    if (method->sides[SIDE_BASE].last_kind == CODE_UNKNOWN ||
        method->sides[SIDE_SUBJECT].last_kind == CODE_UNKNOWN)
        return concluded(blame, GROUND_UNRECORDED, POSSIBLE);
    if (suspect_has_other_il(method))
        return concluded(blame, GROUND_EDITED, LIKELY);
    if (method->profile == PROFILE_TRIPS)
        return concluded(blame, GROUND_TRIPS, SURE);
    return concluded(blame, GROUND_SAME_CODE,
                     method->tier || suspect_has_other_size(method) ? POSSIBLE : LIKELY);
}

/* The method has a frame on one side only. */
static Blame blame_moved(const Ledger *ledger, Blame blame)
{
    int heavy = heavy_side(&blame);
    const Suspect *method = suspect_of(ledger, blame.method);
    const Suspect *host = suspect_of(ledger, blame.host);
    blame.link = link_of(ledger, blame.host, blame.method);
    if (says_inlining_changed(blame.link, heavy))
        return concluded(blame, GROUND_INLINING, SURE);
    if (!method->sides[!heavy].exists)
        return concluded(
            blame, GROUND_ADDED,
            ledger->lists_all_methods[!heavy] && method->kind == METHOD_MANAGED ? SURE : POSSIBLE);
    if (suspect_tier_explains(method, blame.sign))
        return concluded(blame, GROUND_TIER, method->tier_is_certain ? SURE : LIKELY);
    if (suspect_has_other_il(host) && !suspect_has_other_il(method))
        return concluded(blame, GROUND_NEWLY_CALLED, LIKELY);
    /* Code that lost an inlinee cannot have kept its size, and unoptimised code has none. */
    bool could_inline =
        code_kind_may_inline(host->sides[!heavy].last_kind) &&
        !(blame.link && blame.link->refused[!heavy] && !blame.link->inlined[!heavy]);
    if (could_inline && (!has_sizes(host) || size_change(host) > 0))
        return concluded(blame, GROUND_INLINING, has_sizes(host) ? LIKELY : POSSIBLE);
    return blame_same_method(ledger, blame);
}

bool suspect_only_calls(const Ledger *ledger, SuspectId caller, SuspectId callee, int side)
{
    return ledger->runs.items[0].input->trace->ranked->kind == MEASURE_THREAD_TIME &&
           link_of(ledger, caller, callee) &&
           suspect_of(ledger, caller)->sides[side].self <
               suspect_of(ledger, callee)->sides[side].self / 2;
}

static bool is_hot_on(const Suspect *suspect, int side)
{
    return code_kind_rank(suspect->sides[side].last_kind) > code_kind_rank(CODE_R2R);
}

/* What makes a callee the cause of samples that end in its caller; GROUND_SPREAD for nothing. */
static Blame suspect_callee(const Ledger *ledger, const Yardstick *yardstick, Blame blame,
                            const InlineLink *link)
{
    int heavy = heavy_side(&blame);
    const Suspect *callee = suspect_of(ledger, link->callee);
    const Suspect *host = suspect_of(ledger, blame.host);
    SideWeights own = {{callee->sides[SIDE_BASE].total, callee->sides[SIDE_SUBJECT].total}};
    double points = blame.sign * points_of(ledger, yardstick, &own);
    bool is_hidden = own.weights[heavy] / ledger->whole[heavy] < blame.difference.shares[heavy] / 4;
    blame.method = link->callee;
    blame.link = link;
    blame.is_unsampled = true;
    if (says_inlining_changed(link, heavy) && !suspect_has_other_il(host))
        return concluded(blame, GROUND_INLINING, LIKELY);
    /* A callee that is left in Tier-0 below optimised code is seldom called. */
    bool is_idle = callee->ran_as[heavy] == CODE_TIER0 ||
                   callee->ran_as[heavy] == CODE_TIER0_INSTRUMENTED ||
                   callee->ran_as[heavy] == CODE_TIER1_INSTRUMENTED;
    if (suspect_tier_explains(callee, blame.sign) && callee->tier_is_certain &&
        (points >= LEAST_CHANGE || (callee->is_own && !is_idle)))
        return concluded(blame, GROUND_TIER, LIKELY);
    if (callee->is_own && suspect_only_calls(ledger, blame.host, link->callee, !heavy) &&
        suspect_profile_explains(callee, blame.sign) && !suspect_has_other_il(host))
        return concluded(blame, GROUND_PROFILE, LIKELY);
    if (!is_hidden || !callee->is_own || !is_hot_on(callee, heavy))
        return concluded(blame, GROUND_SPREAD, POSSIBLE);
    if (suspect_profile_explains(callee, blame.sign))
        return concluded(blame, GROUND_PROFILE, LIKELY);
    if (!callee->sides[!heavy].exists && ledger->lists_all_methods[!heavy])
        return concluded(blame, GROUND_ADDED, LIKELY);
    if (callee->profile == PROFILE_TRIPS)
        return concluded(blame, GROUND_TRIPS, LIKELY);
    if (suspect_has_other_il(callee))
        return concluded(blame, GROUND_EDITED, POSSIBLE);
    bool jit_has_spoken = ledger->has_inlining[SIDE_BASE] && ledger->has_inlining[SIDE_SUBJECT];
    if (!jit_has_spoken && !suspect_has_other_il(host) && host->profile == PROFILE_SAME &&
        size_change(host) > (callee->moved == blame.sign ? 0 : NOTABLE_SIZE_CHANGE))
        return concluded(blame, GROUND_INLINING, POSSIBLE);
    return concluded(blame, GROUND_SPREAD, POSSIBLE);
}

/* An inlined method has no frame, and the runtime's sampler stops a thread in a short method only
 * once that has returned. Either way the samples end in the caller. */
static bool find_guilty_callee(const Ledger *ledger, const Yardstick *yardstick, Blame *blame)
{
    Blame best = concluded(*blame, GROUND_SPREAD, POSSIBLE);
    size_t rivals = 0;
    for (size_t i = 0; i < ledger->links.count; i++) {
        if (ledger->links.items[i].caller != blame->host)
            continue;
        Blame found = suspect_callee(ledger, yardstick, *blame, &ledger->links.items[i]);
        if (found.ground == GROUND_SPREAD)
            continue;
        int order = found.confidence != best.confidence
                        ? (int)found.confidence - (int)best.confidence
                        : (int)best.ground - (int)found.ground;
        rivals = order > 0 ? 0 : rivals + (order == 0);
        if (order > 0 ||
            (order == 0 && suspect_of(ledger, found.method)->sides[SIDE_SUBJECT].total >
                               suspect_of(ledger, best.method)->sides[SIDE_SUBJECT].total))
            best = found;
    }
    if (best.ground == GROUND_SPREAD || (rivals && best.confidence == POSSIBLE))
        return false;
    *blame = concluded(best, best.ground, rivals ? POSSIBLE : best.confidence);
    return true;
}

Blame blame_chosen(const Ledger *ledger, const Yardstick *yardstick, SuspectId host,
                   SuspectId moved, Difference difference)
{
    const Suspect *suspect = suspect_of(ledger, host);
    Blame blame = {moved == NO_ID ? host : moved, host, NO_ID, difference,
                   .sign = difference.points < 0 ? -1 : 1};
    if (fabs(difference.points) < yardstick->least && suspect->tier)
        blame.sign = suspect->tier == TIER_BETTER ? -1 : 1;
    Leaves leaves = weigh_leaves(ledger, yardstick, &blame);
    if (leaves.largest != blame.method && leaves.in_largest >= 0.25)
        blame.inner = leaves.largest;
    if (moved != NO_ID)
        return blame_moved(ledger, blame);
    /* A method that only calls others is not slow for being unoptimised, unless it inlined them. */
    bool bears_it = leaves.in_host >= 0.25 || fabs(difference.points) < yardstick->least ||
                    (leaves.largest != NO_ID && suspect_of(ledger, leaves.largest)->moved);
    if (suspect_tier_explains(suspect, blame.sign) && bears_it)
        return concluded(blame, GROUND_TIER, suspect->tier_is_certain ? SURE : LIKELY);
    if (leaves.in_other_tiers >= 0.5) {
        blame.inner = leaves.largest_of_other_tier;
        return concluded(blame, GROUND_TIER_BELOW, LIKELY);
    }
    if (suspect_profile_explains(suspect, blame.sign))
        return concluded(blame, GROUND_PROFILE, LIKELY);
    if (leaves.in_host >= 0.5 && suspect->profile != PROFILE_TRIPS &&
        find_guilty_callee(ledger, yardstick, &blame))
        return blame;
    return blame_same_method(ledger, blame);
}
