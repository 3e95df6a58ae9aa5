#include "model/pgo/fit.h"

static const struct {
    Fit fit;
    const char *reason;
} causes[] = {
    [CAUSE_NO_ASSEMBLY] = {FIT_UNKNOWN, "its assembly is not among those given"},
    [CAUSE_UNREADABLE] = {FIT_UNKNOWN, "its assembly is damaged, or is a reference assembly"},
    [CAUSE_SEVERAL_BUILDS] = {FIT_UNKNOWN, "the folder holds several builds of its assembly"},
    [CAUSE_SAME_HASH] = {FIT_FRESH, "the code hash matches"},
    [CAUSE_SAME_IL] = {FIT_FRESH, "the IL is the same in the old assembly"},
    [CAUSE_SAME_BUILD] = {FIT_FRESH, "the assembly is the build that was profiled"},
    [CAUSE_OFFSETS_FIT] =
        {FIT_FRESH,
         "its branches and calls are where the profile has them, though the IL may have changed"},
    [CAUSE_NO_DATA] = {FIT_FRESH, "the method exists, and has no data to fit"},
    [CAUSE_OTHER_HASH] = {FIT_STALE, "the code hash differs, so the JIT drops the data"},
    [CAUSE_COUNTERS_MOVED] =
        {FIT_STALE,
         "the profile counts a branch that the method no longer has, so the JIT drops the counts"},
    [CAUSE_SITES_MOVED] =
        {FIT_STALE,
         "the profile has types for a call that is no longer there, yet the JIT uses the counts"},
    [CAUSE_SITES_LOST] =
        {FIT_STALE,
         "the profile has types for a call that is no longer there, so the JIT never uses them"},
    [CAUSE_IL_CHANGED] =
        {FIT_STALE,
         "the IL changed, but its branches did not move, so the JIT uses the old counts"},
    [CAUSE_NO_TYPE] = {FIT_MISSING, "the assembly has no such type"},
    [CAUSE_NO_METHOD] = {FIT_MISSING, "the type has no method with this name and signature"},
    [CAUSE_NO_BODY] = {FIT_MISSING, "the method has no IL"},
};

Fit fit_of(FitCause cause)
{
    return causes[cause].fit;
}

bool fit_is_silent(FitCause cause)
{
    return cause == CAUSE_IL_CHANGED || cause == CAUSE_SITES_MOVED;
}

const char *fit_name(Fit fit)
{
    static const char *const names[] = {"unknown", "fresh", "stale", "missing"};
    return names[fit];
}

const char *fit_reason(FitCause cause)
{
    return causes[cause].reason;
}

/* A negative key numbers a block that the JIT adds, which the IL does not show. */
static bool key_fits(const FlowGraph *graph, int32_t key)
{
    return key < 0 || flow_starts_block(graph, key);
}

static FitCause check_offsets(const FlowGraph *graph, const Profile *profile,
                              const ProfileMethod *method, int32_t *offset)
{
    bool has_counters = false;
    bool sites_fit = true;
    for (size_t i = 0; i < method->record_count; i++) {
        const ProfileRecord *record = profile_record(profile, method, i);
        if (record_is_edge(record) || record_is_block(record)) {
            has_counters = true;
            int32_t key = record_is_edge(record) && key_fits(graph, record->offset)
                              ? record->other
                              : record->offset;
            if (!key_fits(graph, key)) {
                *offset = key;
                return CAUSE_COUNTERS_MOVED;
            }
        } else if (sites_fit && record_is_histogram(record) &&
                   !flow_has_site(graph, record->offset)) {
            sites_fit = false;
            *offset = record->offset;
        }
    }
    return sites_fit ? CAUSE_OFFSETS_FIT : has_counters ? CAUSE_SITES_MOVED : CAUSE_SITES_LOST;
}

static MethodFit judge_body(FlowGraph *graph, const Profile *profile, const ProfileMethod *method,
                            const MethodIl *il)
{
    MethodFit fit = {CAUSE_NO_DATA, .il = *il};
    if (!method->record_count)
        return fit;
    if (!flow_build(graph, il))
        fit.cause = CAUSE_UNREADABLE;
    else if (method->has_hashes)
        fit.cause = graph->code_hash == method->code_hash ? CAUSE_SAME_HASH : CAUSE_OTHER_HASH;
    else
        fit.cause = check_offsets(graph, profile, method, &fit.offset);
    if (fit.cause == CAUSE_OFFSETS_FIT && method->has_code_hash)
        fit.cause = graph->code_hash == method->code_hash ? CAUSE_SAME_HASH : CAUSE_IL_CHANGED;
    else if (fit.cause == CAUSE_OFFSETS_FIT && il->build &&
             il->build == profile_build_of(profile, method->assembly))
        fit.cause = CAUSE_SAME_BUILD;
    return fit;
}

/* Of several methods that the profile may mean, the one that fits. */
static MethodFit judge_in(Fitter *fitter, AssemblySet *set, const Profile *profile,
                          const ProfileMethod *method)
{
    static const FitCause of_lookup[] = {
        [LOOKUP_NO_ASSEMBLY] = CAUSE_NO_ASSEMBLY, [LOOKUP_UNREADABLE] = CAUSE_UNREADABLE,
        [LOOKUP_NO_TYPE] = CAUSE_NO_TYPE,         [LOOKUP_NO_METHOD] = CAUSE_NO_METHOD,
        [LOOKUP_NO_BODY] = CAUSE_NO_BODY,         [LOOKUP_SEVERAL_BUILDS] = CAUSE_SEVERAL_BUILDS,
    };
    fitter->candidates.count = 0;
    NameId home = 0;
    MethodFit fit = {.cause = of_lookup[set->find(set, method, &fitter->candidates, &home)]};
    if (fitter->candidates.count)
        fit.cause = CAUSE_NO_METHOD;
    for (size_t i = 0; i < fitter->candidates.count && fit_of(fit.cause) != FIT_FRESH; i++)
        if (!fitter->candidates.items[i].is_awaited || profile_may_name_awaited(profile))
            fit = judge_body(&fitter->graph, profile, method, &fitter->candidates.items[i]);
    fit.assembly = home;
    return fit;
}

MethodFit fit_judge(Fitter *fitter, const Profile *profile, const ProfileMethod *method)
{
    MethodFit fit = judge_in(fitter, fitter->current, profile, method);
    if (fit.cause != CAUSE_OFFSETS_FIT || !fitter->old)
        return fit;
    uint32_t hash = fitter->graph.code_hash;
    /* Old IL that the profile does not fit is not what it was collected on, and proves nothing. */
    FitCause in_old = judge_in(fitter, fitter->old, profile, method).cause;
    if (in_old == CAUSE_OFFSETS_FIT || in_old == CAUSE_SAME_BUILD)
        fit.cause = fitter->graph.code_hash == hash ? CAUSE_SAME_IL : CAUSE_IL_CHANGED;
    return fit;
}

void fitter_free(Fitter *fitter)
{
    flow_free(&fitter->graph);
    ARRAY_FREE(fitter->candidates);
}

void fit_add_to_totals(FitTotals *totals, const Profile *profile, const ProfileMethod *method,
                       FitCause cause)
{
    if (!method->record_count)
        return;
    Fit fit = fit_of(cause);
    double count = profile_method_count(profile, method);
    totals->methods++;
    totals->fresh += fit == FIT_FRESH;
    totals->stale += fit == FIT_STALE;
    totals->missing += fit == FIT_MISSING;
    totals->unknown += fit == FIT_UNKNOWN;
    totals->silent += fit_is_silent(cause);
    totals->unchecked += cause == CAUSE_OFFSETS_FIT;
    totals->in_several_builds += cause == CAUSE_SEVERAL_BUILDS;
    totals->counts += fit == FIT_UNKNOWN ? 0 : count;
    if (fit == FIT_MISSING || (fit == FIT_STALE && !fit_is_silent(cause)))
        totals->rejected_counts += count;
}

size_t fit_judged(const FitTotals *totals)
{
    return totals->methods - totals->unknown;
}

size_t fit_rejected(const FitTotals *totals)
{
    return totals->missing + totals->stale - totals->silent;
}

bool fit_is_lower_bound(const FitTotals *totals)
{
    return totals->unchecked || totals->silent;
}
