#include "model/explain/callees.h"

#include <math.h>

typedef struct {
    Ground ground; /* GROUND_COUNT when nothing speaks for the callee */
    Confidence confidence;
} CalleeEvidence;

bool callees_lost_inlining(const CandidateCall *call, int heavy)
{
    return call && call->inlined[!heavy] && call->refused[heavy] && !call->inlined[heavy];
}

static CalleeEvidence weigh_callee(const CostTable *table, const MethodChange *change,
                                   const CandidateCall *call)
{
    const CalleeEvidence none = {.ground = GROUND_COUNT};
    int heavy = heavy_side(change->sign);
    const CandidateTable *candidates = &table->candidates;
    const CandidateMethod *callee = table_method(table, call->callee);
    const CandidateMethod *host = table_method(table, change->host);
    const Presence *here = &callee->sides[heavy];
    bool host_is_same = !code_changes_other_il(host);
    /* With true samples, only an inlined callee's time is in its caller. */
    bool stops_late = table->work.runs.items[0].input->trace->ranked->kind == MEASURE_THREAD_TIME;
    if (!callee->is_own || !call->is_direct)
        return none;
    if (callees_lost_inlining(call, heavy) && host_is_same)
        return (CalleeEvidence){GROUND_INLINING, LIKELY};
    if (stops_late && code_changes_tier_explains(callee, change->sign) &&
        (here->ran_as == CODE_MINOPT || here->ran_as == CODE_INTERPRETED))
        return (CalleeEvidence){GROUND_TIER, LIKELY};
    bool only_calls = stops_late && host->sides[!heavy].self < callee->sides[!heavy].self / 2;
    bool is_hidden = call->time[heavy] < change->amounts[heavy] / 4 &&
                     code_kind_rank(here->best_kind) > code_kind_rank(CODE_R2R);
    if (code_changes_profile_explains(callee, change->sign) &&
        (is_hidden || (only_calls && host_is_same)))
        return (CalleeEvidence){GROUND_PROFILE, LIKELY};
    if (!is_hidden)
        return none;
    if (!callee->sides[!heavy].exists && candidates->lists_all_methods[!heavy])
        return (CalleeEvidence){GROUND_ADDED, LIKELY};
    if (callee->profile == PROFILE_TRIPS)
        return (CalleeEvidence){GROUND_TRIPS, LIKELY};
    if (code_changes_other_il(callee))
        return (CalleeEvidence){GROUND_EDITED, POSSIBLE};
    bool jit_has_spoken =
        candidates->has_inlining[SIDE_BASE] && candidates->has_inlining[SIDE_SUBJECT];
    bool is_seen_only_here = call->from_optimised[heavy] && !call->from_optimised[!heavy];
    if (stops_late && !jit_has_spoken && host_is_same && host->profile == PROFILE_SAME &&
        host->sides[heavy].ran_as == host->sides[heavy].best_kind &&
        (is_seen_only_here ? code_changes_size_shift(host) > 0 : code_changes_other_size(host)))
        return (CalleeEvidence){GROUND_INLINING, POSSIBLE};
    return none;
}

bool callees_find_hidden(const CostTable *table, MethodChange *change)
{
    const CandidateTable *candidates = &table->candidates;
    const CandidateCall *found = NULL;
    CalleeEvidence best = {.ground = GROUND_COUNT};
    size_t rivals = 0;
    for (size_t i = 0; i < candidates->calls.count; i++) {
        const CandidateCall *call = &candidates->calls.items[i];
        if (call->caller != change->host)
            continue;
        CalleeEvidence evidence = weigh_callee(table, change, call);
        if (evidence.ground == GROUND_COUNT)
            continue;
        int order = evidence.confidence != best.confidence
                        ? (int)evidence.confidence - (int)best.confidence
                        : (int)best.ground - (int)evidence.ground;
        rivals = order > 0 ? 0 : rivals + (order == 0);
        if (order > 0) {
            best = evidence;
            found = call;
        }
    }
    if (!found || (rivals && best.confidence == POSSIBLE))
        return false;
    change->method = found->callee;
    change->call = found;
    change->is_unsampled = true;
    change->ground = best.ground;
    change->confidence = rivals ? POSSIBLE : best.confidence;
    return true;
}
