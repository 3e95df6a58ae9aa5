#include "model/analysis/coverage_diff.h"

typedef struct {
    Map by_name;
    ARRAY(StatusChange) pairs;
} Pairing;

static void add_body(Pairing *pairing, const Coverage *side, MethodId id, bool is_base)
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

CoverageDiff coverage_diff(const Coverage *subject, const IdList *methods, const Coverage *baseline,
                           const IdList *base_methods)
{
    Pairing pairing = {0};
    for (size_t i = 0; i < methods->count; i++)
        add_body(&pairing, subject, methods->items[i], false);
    for (size_t i = 0; i < base_methods->count; i++)
        add_body(&pairing, baseline, base_methods->items[i], true);

    CoverageDiff diff = {0};
    for (size_t i = 0; i < pairing.pairs.count; i++) {
        const StatusChange *pair = &pairing.pairs.items[i];
        bool shared = pair->method != NO_ID && pair->base_method != NO_ID;
        diff.shared += shared;
        diff.added += pair->base_method == NO_ID;
        diff.removed += pair->method == NO_ID;
        /* An unknown status is not a change. */
        if (shared && pair->before && pair->after && pair->before != pair->after)
            ARRAY_PUSH(diff.changes, *pair);
    }
    map_free(&pairing.by_name);
    ARRAY_FREE(pairing.pairs);
    return diff;
}

const char *status_change_key(const StatusChange *change)
{
    if (!((change->before ^ change->after) & KIND_BIT(CODE_R2R)))
        return "other";
    return change->before & KIND_BIT(CODE_R2R) ? "lost_r2r" : "gained_r2r";
}
