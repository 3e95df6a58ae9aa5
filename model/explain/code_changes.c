#include "model/explain/code_changes.h"

#include <math.h>

/* Counters that overlap less than this have changed their proportions, not just their number. */
#define BRANCH_OVERLAP 0.85
/* Two compilations of the same IL with much the same profile differ by less. */
#define NOTABLE_SIZE_CHANGE 0.1

static bool has_precompiled(const Presence *presence)
{
    return presence->kinds & PRECOMPILED_KINDS;
}

/* A side that got the other's code in the end was only warming up. */
static TierChange change_of_tier(const CandidateMethod *method)
{
    const Presence *sides = method->sides;
    int ranks[] = {code_kind_rank(sides[SIDE_BASE].ran_as),
                   code_kind_rank(sides[SIDE_SUBJECT].ran_as)};
    if (!ranks[SIDE_BASE] || !ranks[SIDE_SUBJECT] || ranks[SIDE_BASE] == ranks[SIDE_SUBJECT])
        return TIER_SAME;
    int worse = ranks[SIDE_SUBJECT] < ranks[SIDE_BASE] ? SIDE_SUBJECT : SIDE_BASE;
    /* Jitted code is the faster, but it has to be compiled first. */
    if (code_kind_is_precompiled(sides[worse].ran_as) && !has_precompiled(&sides[!worse]))
        return TIER_OTHER;
    if (code_kind_rank(sides[worse].best_kind) >= ranks[!worse] &&
        !code_changes_lost_precompiled(method, worse))
        return TIER_SAME;
    return worse == SIDE_SUBJECT ? TIER_WORSE : TIER_BETTER;
}

bool code_changes_lost_precompiled(const CandidateMethod *method, int side)
{
    return has_precompiled(&method->sides[!side]) && !has_precompiled(&method->sides[side]) &&
           (method->sides[side].kinds & (JITTED_KINDS | KIND_BIT(CODE_INTERPRETED)));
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

const Point *code_changes_main_point(const CandidateMethod *candidate, Audit *audit)
{
    if (candidate->audited == NO_ID || !audit->comparer.profiles[SIDE_BASE])
        return NULL;
    const Points *points = audit_points(audit, &audit->methods.items[candidate->audited]);
    const Point *main = NULL;
    for (size_t i = 0; i < points->count; i++) {
        const Point *point = &points->items[i];
        if (point->shift.change == CHANGE_CHANGED &&
            (point->kind == POINT_SITE) == (candidate->profile == PROFILE_RECEIVERS) &&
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

static Audit examine_profiles(CandidateTable *candidates, const ProfileSides *sides)
{
    if (!sides->profiles[SIDE_SUBJECT])
        return (Audit){0};
    Audit audit = audit_profiles(sides->profiles[SIDE_SUBJECT], sides->profiles[SIDE_BASE],
                                 sides->assemblies[SIDE_SUBJECT], NULL);
    audit_name_methods(&audit);
    Fitter of_base = {.current = sides->assemblies[SIDE_BASE]};
    for (uint32_t i = 0; i < audit.methods.count; i++) {
        const AuditedMethod *method = &audit.methods.items[i];
        CandidateId id =
            method->has_data
                ? candidates_find(candidates,
                                  names_slice(sides->profiles[SIDE_SUBJECT]->names, method->name))
                : NO_ID;
        if (id == NO_ID)
            continue;
        CandidateMethod *candidate = &candidates->list.items[id];
        ProfileChange change =
            went_stale(method, sides, &of_base) ? PROFILE_STALE : change_of_profile(&audit, method);
        if (candidate->audited == NO_ID || change > candidate->profile) {
            candidate->profile = change;
            candidate->audited = i;
        }
    }
    fitter_free(&of_base);
    return audit;
}

/* Dynamic PGO is off on a side that has Tier-1 code and instruments nothing. */
static void examine_instrumentation(CandidateTable *candidates)
{
    KindSet kinds[SIDE_COUNT] = {0};
    for (size_t id = 0; id < candidates->list.count; id++)
        for (int side = 0; side < SIDE_COUNT; side++)
            kinds[side] |= candidates->list.items[id].sides[side].kinds;
    int off = kinds[SIDE_SUBJECT] & INSTRUMENTED_KINDS ? SIDE_BASE : SIDE_SUBJECT;
    if ((kinds[off] & INSTRUMENTED_KINDS) || !candidates->lists_all_methods[off])
        return;
    for (size_t id = 0; id < candidates->list.count; id++) {
        CandidateMethod *candidate = &candidates->list.items[id];
        if ((candidate->sides[!off].kinds & INSTRUMENTED_KINDS) &&
            candidate->profile < PROFILE_LOST &&
            (candidate->sides[off].kinds & candidate->sides[!off].kinds & KIND_BIT(CODE_TIER1)))
            candidate->profile = off == SIDE_SUBJECT ? PROFILE_LOST : PROFILE_GAINED;
    }
}

bool code_changes_other_il(const CandidateMethod *candidate)
{
    const Presence *sides = candidate->sides;
    return sides[SIDE_BASE].il_size && sides[SIDE_SUBJECT].il_size &&
           sides[SIDE_BASE].il_size != sides[SIDE_SUBJECT].il_size;
}

bool code_changes_tier_explains(const CandidateMethod *candidate, int sign)
{
    return candidate->tier == TIER_OTHER ||
           candidate->tier == (sign > 0 ? TIER_WORSE : TIER_BETTER);
}

bool code_changes_profile_explains(const CandidateMethod *candidate, int sign)
{
    return candidate->profile >= PROFILE_BRANCHES &&
           (candidate->profile == PROFILE_GAINED ? sign < 0
                                                 : candidate->profile < PROFILE_LOST || sign > 0);
}

bool code_changes_other_size(const CandidateMethod *method)
{
    return code_changes_size_shift(method) > NOTABLE_SIZE_CHANGE;
}

double code_changes_size_shift(const CandidateMethod *method)
{
    const Presence *sides = method->sides;
    return sides[SIDE_BASE].code_size && sides[SIDE_SUBJECT].code_size &&
                   sides[SIDE_BASE].best_kind == sides[SIDE_SUBJECT].best_kind
               ? fabs(log((double)sides[SIDE_SUBJECT].code_size / sides[SIDE_BASE].code_size))
               : NAN;
}

Audit code_changes_find(CandidateTable *candidates, const ProfileSides *sides)
{
    for (size_t id = 0; id < candidates->list.count; id++)
        candidates->list.items[id].tier = change_of_tier(&candidates->list.items[id]);
    Audit audit = examine_profiles(candidates, sides);
    examine_instrumentation(candidates);
    return audit;
}
