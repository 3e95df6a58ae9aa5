#include "model/explain/suspects.h"

#include <math.h>

enum { FEWEST_SAMPLES = 5, HIGHEST_RANK = 6 };
/* How much of a method's time has to pass to other code. Warm-up alone moves less. */
#define LEAST_TIER_SHIFT 0.5
#define LEAST_CERTAIN_SHIFT 0.25
/* Counters that overlap less than this have changed their proportions, not just their number. */
#define BRANCH_OVERLAP 0.85

static double samples_in(const Ledger *ledger, int side, double weight)
{
    return weight * ledger->count[side] / ledger->whole[side];
}

/* By its own samples, or those below it, or else as if only its best code had run. */
static void find_mixes(const Ledger *ledger, const Suspect *suspect,
                       double mixes[SIDE_COUNT][CODE_KIND_COUNT])
{
    bool by_self = true;
    bool by_total = true;
    for (int side = 0; side < SIDE_COUNT; side++) {
        by_self &= samples_in(ledger, side, suspect->sides[side].self) >= FEWEST_SAMPLES;
        by_total &= samples_in(ledger, side, suspect->sides[side].total) >= FEWEST_SAMPLES;
    }
    for (int side = 0; side < SIDE_COUNT; side++) {
        const Presence *presence = &suspect->sides[side];
        for (CodeKind kind = 0; kind < CODE_KIND_COUNT; kind++)
            mixes[side][kind] = by_self    ? presence->weights->self[kind] / presence->self
                                : by_total ? presence->weights->total[kind] / presence->total
                                           : kind == presence->last_kind;
    }
}

static CodeKind commonest(const double mix[CODE_KIND_COUNT], int lowest, int highest)
{
    CodeKind most = CODE_UNKNOWN;
    for (CodeKind kind = 0; kind < CODE_KIND_COUNT; kind++)
        if (code_kind_rank(kind) >= lowest && code_kind_rank(kind) <= highest &&
            (most == CODE_UNKNOWN || mix[kind] > mix[most]))
            most = kind;
    return most;
}

static bool has_precompiled(const Presence *presence)
{
    return presence->kinds & PRECOMPILED_KINDS;
}

/* The largest share of the method's time that crossed from one rank to another decides. */
static void examine_tier(const Ledger *ledger, Suspect *suspect)
{
    const Presence *sides = suspect->sides;
    int best[] = {code_kind_rank(sides[SIDE_BASE].last_kind),
                  code_kind_rank(sides[SIDE_SUBJECT].last_kind)};
    suspect->ran_as[SIDE_BASE] = sides[SIDE_BASE].last_kind;
    suspect->ran_as[SIDE_SUBJECT] = sides[SIDE_SUBJECT].last_kind;
    if (!best[SIDE_BASE] || !best[SIDE_SUBJECT])
        return;
    double mixes[SIDE_COUNT][CODE_KIND_COUNT];
    find_mixes(ledger, suspect, mixes);
    for (int side = 0; side < SIDE_COUNT; side++)
        suspect->ran_as[side] = commonest(mixes[side], 1, HIGHEST_RANK);
    double crossed = 0;
    double largest = 0;
    for (int rank = 1; rank < HIGHEST_RANK; rank++) {
        for (CodeKind kind = 0; kind < CODE_KIND_COUNT; kind++)
            crossed += code_kind_rank(kind) == rank
                           ? mixes[SIDE_SUBJECT][kind] - mixes[SIDE_BASE][kind]
                           : 0;
        int worse = crossed > 0 ? SIDE_SUBJECT : SIDE_BASE;
        bool is_certain = best[worse] <= rank;
        /* How long a loop stays in OSR code depends on when it was entered. */
        bool counts = is_certain
                          ? fabs(crossed) >= LEAST_CERTAIN_SHIFT
                          : fabs(crossed) >= LEAST_TIER_SHIFT && rank < code_kind_rank(CODE_OSR);
        if (!counts || fabs(crossed) <= largest)
            continue;
        largest = fabs(crossed);
        suspect->tier = worse == SIDE_SUBJECT ? TIER_WORSE : TIER_BETTER;
        suspect->tier_is_certain = is_certain;
        suspect->ran_as[worse] = commonest(mixes[worse], 1, rank);
        suspect->ran_as[!worse] = commonest(mixes[!worse], rank + 1, HIGHEST_RANK);
    }
    /* Jitted code is the faster, but it has to be compiled first. */
    if (suspect->tier &&
        has_precompiled(&sides[SIDE_BASE]) != has_precompiled(&sides[SIDE_SUBJECT]) &&
        code_kind_is_precompiled(
            suspect->ran_as[suspect->tier == TIER_WORSE ? SIDE_SUBJECT : SIDE_BASE]))
        suspect->tier = TIER_OTHER;
}

/* With the IL, a loop's branch is known by its backward jump. */
static bool is_only_more_trips(const AuditedMethod *method, const Points *points)
{
    if (!method->diff.solved)
        return !(method->diff.counter_overlap < BRANCH_OVERLAP);
    for (size_t i = 0; i < points->count; i++) {
        const Point *point = &points->items[i];
        if (point->kind == POINT_BRANCH && point->shift.change == CHANGE_CHANGED &&
            point->target > point->offset)
            return false;
    }
    return true;
}

static ProfileChange change_of_profile(Audit *audit, const AuditedMethod *method)
{
    if (method->diff.change != CHANGE_CHANGED || method->diff.shape != SHAPE_SAME)
        return PROFILE_SAME;
    const Points *points = audit_points(audit, method);
    bool counters_changed = false;
    for (size_t i = 0; i < points->count; i++) {
        const Point *point = &points->items[i];
        if (point->shift.change != CHANGE_CHANGED)
            continue;
        if (point->kind != POINT_SITE)
            counters_changed = true;
        else if (point->sites[SIDE_SUBJECT]->kind != KIND_VALUE_HISTOGRAM)
            return PROFILE_RECEIVERS;
    }
    return !counters_changed                    ? PROFILE_SAME
           : is_only_more_trips(method, points) ? PROFILE_TRIPS
                                                : PROFILE_BRANCHES;
}

const Point *suspect_main_point(const Suspect *suspect, Audit *audit)
{
    if (suspect->audited == NO_ID || !audit->comparer.profiles[SIDE_BASE])
        return NULL;
    const Points *points = audit_points(audit, &audit->methods.items[suspect->audited]);
    const Point *main = NULL;
    for (size_t i = 0; i < points->count; i++) {
        const Point *point = &points->items[i];
        if (point->shift.change == CHANGE_CHANGED &&
            (point->kind == POINT_SITE) == (suspect->profile == PROFILE_RECEIVERS) &&
            (!main || point->shift.size > main->shift.size))
            main = point;
    }
    return main;
}

static bool went_stale(const AuditedMethod *method, const ProfileSides *sides, Fitter *of_base)
{
    if (!sides->assemblies[SIDE_SUBJECT] || !method->methods[SIDE_SUBJECT] ||
        !method->methods[SIDE_SUBJECT]->record_count || fit_of(method->fit.cause) != FIT_STALE)
        return false;
    return !of_base->current || !method->methods[SIDE_BASE] ||
           fit_of(
               fit_judge(of_base, sides->profiles[SIDE_BASE], method->methods[SIDE_BASE]).cause) !=
               FIT_STALE;
}

static Audit examine_profiles(Ledger *ledger, const ProfileSides *sides)
{
    if (!sides->profiles[SIDE_SUBJECT])
        return (Audit){0};
    Audit audit = audit_profiles(sides->profiles[SIDE_SUBJECT], sides->profiles[SIDE_BASE],
                                 sides->assemblies[SIDE_SUBJECT], NULL);
    audit_name_methods(&audit);
    Fitter of_base = {.current = sides->assemblies[SIDE_BASE]};
    for (uint32_t i = 0; i < audit.methods.count; i++) {
        const AuditedMethod *method = &audit.methods.items[i];
        SuspectId id = method->has_data
                           ? ledger_find(ledger, names_slice(sides->profiles[SIDE_SUBJECT]->names,
                                                             method->name))
                           : NO_ID;
        if (id == NO_ID)
            continue;
        Suspect *suspect = &ledger->suspects.items[id];
        ProfileChange change =
            went_stale(method, sides, &of_base) ? PROFILE_STALE : change_of_profile(&audit, method);
        if (suspect->audited == NO_ID || change > suspect->profile) {
            suspect->profile = change;
            suspect->audited = i;
        }
    }
    fitter_free(&of_base);
    return audit;
}

/* Dynamic PGO is off on a side that has Tier-1 code and instruments nothing. */
static void examine_instrumentation(Ledger *ledger)
{
    KindSet kinds[SIDE_COUNT] = {0};
    for (size_t id = 0; id < ledger->suspects.count; id++)
        for (int side = 0; side < SIDE_COUNT; side++)
            kinds[side] |= ledger->suspects.items[id].sides[side].kinds;
    int off = kinds[SIDE_SUBJECT] & INSTRUMENTED_KINDS ? SIDE_BASE : SIDE_SUBJECT;
    if ((kinds[off] & INSTRUMENTED_KINDS) || !ledger->lists_all_methods[off])
        return;
    for (size_t id = 0; id < ledger->suspects.count; id++) {
        Suspect *suspect = &ledger->suspects.items[id];
        if ((suspect->sides[!off].kinds & INSTRUMENTED_KINDS) && suspect->profile < PROFILE_LOST &&
            (suspect->sides[off].kinds & suspect->sides[!off].kinds & KIND_BIT(CODE_TIER1)))
            suspect->profile = off == SIDE_SUBJECT ? PROFILE_LOST : PROFILE_GAINED;
    }
}

/* Tier-0 code inlines nothing, so a frame under it during the warm-up does not show that the
 * method stays a call. */
static bool has_frame_only_on(const Ledger *ledger, const Suspect *suspect, int side,
                              bool caller_changed_tier)
{
    enum { SEVERAL_TIMES = 4 };
    const Presence *here = &suspect->sides[side];
    const Presence *there = &suspect->sides[!side];
    if (here->total <= 0 || there->total <= 0)
        return here->total > 0;
    return there->from_optimised <= 0 &&
           (caller_changed_tier || here->from_optimised > here->total / 2) &&
           here->total / ledger->whole[side] > SEVERAL_TIMES * there->total / ledger->whole[!side];
}

static void examine_frames(Ledger *ledger)
{
    bool *under_other_tier = xcalloc(ledger->suspects.count, sizeof(bool));
    for (size_t i = 0; i < ledger->links.count; i++)
        under_other_tier[ledger->links.items[i].callee] |=
            ledger->suspects.items[ledger->links.items[i].caller].tier != TIER_SAME;
    for (size_t id = 0; id < ledger->suspects.count; id++) {
        Suspect *suspect = &ledger->suspects.items[id];
        suspect->moved = has_frame_only_on(ledger, suspect, SIDE_SUBJECT, under_other_tier[id]) -
                         has_frame_only_on(ledger, suspect, SIDE_BASE, under_other_tier[id]);
    }
    free(under_other_tier);
}

bool suspect_has_other_il(const Suspect *suspect)
{
    const Presence *sides = suspect->sides;
    return sides[SIDE_BASE].il_size && sides[SIDE_SUBJECT].il_size &&
           sides[SIDE_BASE].il_size != sides[SIDE_SUBJECT].il_size;
}

bool suspect_tier_explains(const Suspect *suspect, int sign)
{
    return suspect->tier == TIER_OTHER || suspect->tier == (sign > 0 ? TIER_WORSE : TIER_BETTER);
}

bool suspect_profile_explains(const Suspect *suspect, int sign)
{
    return suspect->profile >= PROFILE_BRANCHES &&
           (suspect->profile == PROFILE_GAINED ? sign < 0
                                               : suspect->profile < PROFILE_LOST || sign > 0);
}

static void place_charge(const Ledger *ledger, Charge *charge)
{
    const Run *run = &ledger->runs.items[charge->run];
    SuspectId *at = charge->at;
    SuspectId below_owner = NO_ID;
    SuspectId below_stable = NO_ID;
    for (int place = 0; place < PLACE_COUNT; place++)
        at[place] = NO_ID;
    at[AT_LEAF] = run_suspect_at(run, charge->stack);
    for (StackId stack = charge->stack; stack != EMPTY_STACK; stack = run_caller_of(run, stack)) {
        SuspectId id = run_suspect_at(run, stack);
        const Suspect *suspect = &ledger->suspects.items[id];
        if (!suspect->moved && at[AT_STABLE] == NO_ID)
            at[AT_STABLE] = id;
        if (!suspect->moved && suspect->is_own) {
            at[AT_OWNER] = id;
            break;
        }
        if (suspect->moved && suspect->is_own && at[AT_MOVED] == NO_ID)
            at[AT_MOVED] = id;
        if (!suspect->moved && at[AT_CHANGED] == NO_ID &&
            (suspect->tier || suspect->profile >= PROFILE_BRANCHES ||
             suspect_has_other_il(suspect)))
            at[AT_CHANGED] = id;
        below_owner = suspect->moved ? id : NO_ID;
        below_stable = at[AT_STABLE] == NO_ID ? id : below_stable;
    }
    if (at[AT_STABLE] == NO_ID)
        at[AT_STABLE] = at[AT_MOVED] = at[AT_MOVED] == NO_ID ? at[AT_LEAF] : at[AT_MOVED];
    if (at[AT_MOVED] == NO_ID)
        at[AT_MOVED] = at[AT_OWNER] == NO_ID ? below_stable : below_owner;
    if (at[AT_OWNER] == NO_ID)
        at[AT_OWNER] = at[AT_STABLE];
}

Audit suspects_examine(Ledger *ledger, const ProfileSides *sides)
{
    for (size_t id = 0; id < ledger->suspects.count; id++)
        examine_tier(ledger, &ledger->suspects.items[id]);
    examine_frames(ledger);
    Audit audit = examine_profiles(ledger, sides);
    examine_instrumentation(ledger);
    for (size_t i = 0; i < ledger->charges.count; i++)
        place_charge(ledger, &ledger->charges.items[i]);
    return audit;
}
