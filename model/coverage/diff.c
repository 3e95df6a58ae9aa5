#include "model/coverage/diff.h"

typedef struct {
    Map by_name;
    ARRAY(StatusChange) pairs;
} StatusPairing;

static void add_body(StatusPairing *pairing, const Coverage *side, MethodId id, bool is_base)
{
    uint32_t *index = map_slot(&pairing->by_name, side->trace->methods.items[id].name);
    if (*index >= pairing->pairs.count) {
        *index = (uint32_t)pairing->pairs.count;
        ARRAY_PUSH(pairing->pairs, (StatusChange){.method = NO_ID, .base_method = NO_ID});
    }
    StatusChange *pair = &pairing->pairs.items[*index];
    MethodId *hottest = is_base ? &pair->base_method : &pair->method;
    if (*hottest == NO_ID || side->methods[id].self > side->methods[*hottest].self)
        *hottest = id;
    *(is_base ? &pair->before : &pair->after) |= kind_set_families(side->methods[id].kinds);
}

/* Unless it could show all R2R code, a side that shows none for a method may still have had it.
 * An input without method events claims only what was sampled. */
static bool may_hide_r2r(const Coverage *side)
{
    const RuntimeEvidence *evidence = &side->evidence;
    bool lists_r2r =
        evidence->rundown_complete || (evidence->from_startup && evidence->entry_point_events);
    return has_method_events(evidence) &&
           (!lists_r2r || (side->platform.wasm && !coverage_can_show_r2r(side)) ||
            quality_has_gaps(side->quality));
}

CoverageDiff coverage_diff(const Coverage *subject, const IdList *methods, const Coverage *baseline,
                           const IdList *base_methods)
{
    StatusPairing pairing = {0};
    for (size_t i = 0; i < methods->count; i++)
        add_body(&pairing, subject, methods->items[i], false);
    for (size_t i = 0; i < base_methods->count; i++)
        add_body(&pairing, baseline, base_methods->items[i], true);

    CoverageDiff diff = {0};
    KindSet hidden_now = may_hide_r2r(subject) ? KIND_BIT(CODE_R2R) : 0;
    KindSet hidden_before = may_hide_r2r(baseline) ? KIND_BIT(CODE_R2R) : 0;
    for (size_t i = 0; i < pairing.pairs.count; i++) {
        StatusChange *pair = &pairing.pairs.items[i];
        bool shared = pair->method != NO_ID && pair->base_method != NO_ID;
        diff.shared += shared;
        diff.added += pair->base_method == NO_ID;
        diff.removed += pair->method == NO_ID;
        /* An unknown status is not a change. */
        KindSet hidden = (pair->after & ~pair->before & hidden_before) |
                         (pair->before & ~pair->after & hidden_now);
        pair->r2r_in_doubt = hidden != 0;
        if (shared && pair->before && pair->after && (pair->before ^ pair->after) != hidden)
            ARRAY_PUSH(diff.changes, *pair);
    }
    map_free(&pairing.by_name);
    ARRAY_FREE(pairing.pairs);
    return diff;
}

const char *status_change_key(const StatusChange *change)
{
    if (change->r2r_in_doubt || !((change->before ^ change->after) & KIND_BIT(CODE_R2R)))
        return "other";
    return change->before & KIND_BIT(CODE_R2R) ? "lost_r2r" : "gained_r2r";
}
