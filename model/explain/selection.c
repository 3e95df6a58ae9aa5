#include "model/explain/selection.h"

#include <math.h>

#include "model/core/sort.h"

void amount_add_cost(Amount *amount, const MethodCost *cost, double factor)
{
    SideAmount *side = &amount->sides[cost->side];
    side->sum += factor * cost->sum;
    side->variance += factor * factor * cost->variance;
    side->events += cost->events;
    for (size_t i = 0; i < SLOTS; i++)
        side->by_slot[i] += factor * cost->by_slot[i];
}

Amount selection_amount(const CostTable *table, const CostSelection *selection)
{
    Amount amount = {0};
    for (size_t i = 0; i < selection->count && work_is_kept(i, selection->count); i++)
        amount_add_cost(&amount, selected(table, selection, i), 1);
    return amount;
}

double selection_change(const CostTable *table, const CostSelection *selection)
{
    double change = 0;
    for (size_t i = 0; i < selection->count && work_is_kept(i, selection->count); i++)
        change += cost_change(table, selected(table, selection, i));
    return change;
}

CostSelection selection_of_kinds(const CostTable *table, unsigned kinds)
{
    CostSelection selection = {0};
    for (uint32_t i = 0; i < table->costs.count && work_is_kept(i, table->costs.count); i++)
        if ((SPENT_BIT(table->costs.items[i].spent) & kinds) && !table->costs.items[i].has_row)
            ARRAY_PUSH(selection, i);
    return selection;
}

uint32_t cost_key_leaf(const CostTable *table, const MethodCost *cost, uint32_t unused)
{
    return cost->leaf;
}

uint32_t cost_key_owner(const CostTable *table, const MethodCost *cost, uint32_t unused)
{
    return cost->owner;
}

uint32_t cost_key_label(const CostTable *table, const MethodCost *cost, uint32_t unused)
{
    return cost->label ? cost->label : NO_ID;
}

uint32_t cost_key_spent(const CostTable *table, const MethodCost *cost, uint32_t unused)
{
    return cost->spent;
}

uint32_t cost_key_caller(const CostTable *table, const MethodCost *cost, CandidateId callee)
{
    bool is_above = false;
    FOR_EACH_FRAME(at, table, cost)
    {
        CandidateId id = run_candidate_at(table_run(table, cost), at);
        if (is_above && id != callee && table_method(table, id)->is_own)
            return id;
        is_above |= id == callee;
    }
    return NO_ID;
}

uint32_t cost_key_below(const CostTable *table, const MethodCost *cost, CandidateId method)
{
    FOR_EACH_FRAME(at, table, cost)
    if (run_candidate_at(table_run(table, cost), at) == method)
        return method;
    return NO_ID;
}

CostSelection selection_where(const CostTable *table, const CostSelection *from, CostKey key,
                              uint32_t argument, uint32_t wanted)
{
    CostSelection selection = {0};
    for (size_t i = 0; i < from->count && work_is_kept(i, from->count); i++)
        if (key(table, selected(table, from, i), argument) == wanted)
            ARRAY_PUSH(selection, from->items[i]);
    return selection;
}

Leader selection_leader(const CostTable *table, const CostSelection *selection, int sign,
                        CostKey key, uint32_t argument)
{
    ARRAY(Leader) groups = {0};
    Map by_key = {0};
    for (size_t i = 0; i < selection->count && work_is_kept(i, selection->count); i++) {
        const MethodCost *cost = selected(table, selection, i);
        uint32_t group = key(table, cost, argument);
        uint32_t *index = map_slot(&by_key, group);
        if (*index >= groups.count) {
            *index = (uint32_t)groups.count;
            ARRAY_PUSH(groups, (Leader){.key = group});
        }
        groups.items[*index].part += sign * cost_change(table, cost);
    }
    Leader leader = {.key = NO_ID};
    for (size_t i = 0; i < groups.count; i++)
        if (groups.items[i].key != NO_ID && groups.items[i].part > leader.part)
            leader = groups.items[i];
    double whole = fabs(selection_change(table, selection));
    leader.part = whole > 0 ? leader.part / whole : 0;
    map_free(&by_key);
    ARRAY_FREE(groups);
    return leader;
}

typedef struct {
    CandidateId method;
    double change, size;
    size_t last_cost; /* plus 1 */
    uint32_t total;   /* its index among the totals, plus 1 */
} FrameSum;

typedef ARRAY(FrameSum) FrameSums;

static int by_size(const void *context, uint32_t a, uint32_t b)
{
    const FrameSum *sums = context;
    return COMPARE(sums[a].size, sums[b].size);
}

static void sum_frames(const CostTable *table, const CostSelection *selection, CandidateId top,
                       FrameSums *sums, uint32_t *by_method)
{
    for (size_t i = 0; i < selection->count && work_is_kept(i, selection->count); i++) {
        const MethodCost *cost = selected(table, selection, i);
        double change = cost_change(table, cost);
        FOR_EACH_FRAME(at, table, cost)
        {
            CandidateId id = run_candidate_at(table_run(table, cost), at);
            if (!by_method[id]) {
                ARRAY_PUSH(*sums, (FrameSum){.method = id});
                by_method[id] = (uint32_t)sums->count;
            }
            FrameSum *sum = &sums->items[by_method[id] - 1];
            sum->change += sum->last_cost == i + 1 ? 0 : change;
            sum->size += sum->last_cost == i + 1 ? 0 : fabs(change);
            sum->last_cost = i + 1;
            if (id == top)
                break;
        }
    }
}

MethodTotals selection_totals(const CostTable *table, const CostSelection *selection,
                              CandidateId top, double least)
{
    FrameSums sums = {0};
    ARRAY_RESERVE(sums, 1);
    uint32_t *by_method = xcalloc(table->candidates.list.count + 1, sizeof *by_method);
    sum_frames(table, selection, top, &sums, by_method);
    /* Of two with the same costs, the callee was met first. */
    uint32_t *order = sort_new_ids(sums.count, by_size, sums.items);
    MethodTotals totals = {0};
    for (size_t i = 0; i < sums.count; i++) {
        FrameSum *sum = &sums.items[order[i]];
        MethodKind kind = table_method(table, sum->method)->kind;
        sum->last_cost = 0;
        if (fabs(sum->change) < least || (kind != METHOD_MANAGED && kind != METHOD_NATIVE))
            continue;
        ARRAY_PUSH(totals, (MethodTotal){.method = sum->method});
        sum->total = (uint32_t)totals.count;
    }
    for (size_t i = 0; totals.count && i < selection->count && work_is_kept(i, selection->count);
         i++) {
        const MethodCost *cost = selected(table, selection, i);
        FOR_EACH_FRAME(at, table, cost)
        {
            FrameSum *sum =
                &sums.items[by_method[run_candidate_at(table_run(table, cost), at)] - 1];
            if (sum->total && sum->last_cost != i + 1)
                amount_add_cost(&totals.items[sum->total - 1].amount, cost, 1);
            sum->last_cost = i + 1;
            if (sum->method == top)
                break;
        }
    }
    free(order);
    free(by_method);
    ARRAY_FREE(sums);
    return totals;
}
