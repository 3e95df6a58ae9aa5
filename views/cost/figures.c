/* The center and the figures of a row. */
#include <assert.h>
#include <math.h>

#include "views/cost/state.h"

CenterId cost_row_center(const CostState *state, RowId row)
{
    uint32_t index = (uint32_t)row;
    if (cost_row_kind(row) == ROW_VERSION)
        return state->tree.sides[SIDE_SUBJECT].versions[index].center;
    return cost_row_kind(row) == ROW_BRANCH ? state->branches.list.items[index].center : index;
}

Cost cost_row_cost(const CostState *state, RowId row)
{
    uint32_t index = (uint32_t)row;
    if (cost_row_kind(row) == ROW_VERSION) {
        const VersionCost *version = &state->tree.sides[SIDE_SUBJECT].versions[index];
        return (Cost){{[SIDE_BASE] = NAN, [SIDE_SUBJECT] = version->self},
                      {[SIDE_BASE] = NAN, [SIDE_SUBJECT] = version->total}};
    }
    return cost_row_kind(row) == ROW_BRANCH ? state->branches.list.items[index].cost
                                            : state->tree.by_center[index];
}

double cost_share(const CostState *state, const double weights[SIDE_COUNT], int side)
{
    double whole = state->tree.sides[side].whole;
    return whole != 0 ? weights[side] / whole : NAN;
}

double cost_share_change(const CostState *state, const double weights[SIDE_COUNT])
{
    return cost_share(state, weights, SIDE_SUBJECT) - cost_share(state, weights, SIDE_BASE);
}

double cost_row_kinds(const CostState *state, RowId row, double by_kind[CODE_KIND_COUNT])
{
    const CostSide *subject = &state->tree.sides[SIDE_SUBJECT];
    const Branch *branch =
        cost_row_kind(row) == ROW_BRANCH ? &state->branches.list.items[(uint32_t)row] : NULL;
    assert(branch || cost_row_kind(row) != ROW_BRANCH);
    memset(by_kind, 0, CODE_KIND_COUNT * sizeof *by_kind);
    if (branch && branch->direction == TOWARD_CALLEES) {
        for (size_t i = 0; i < branch->strand_count; i++)
            call_tree_add_kinds(&state->tree,
                                state->branches.strands.items[branch->first_strand + i].call,
                                by_kind);
    } else {
        bool by_self = cost_row_cost(state, row).self[SIDE_SUBJECT] != 0;
        for (VersionId id = state->first_version[cost_row_center(state, row)]; id != NO_ID;
             id = state->next_version[id])
            if (cost_row_kind(row) != ROW_VERSION || id == (uint32_t)row)
                by_kind[platform_kind(&subject->platform, &subject->trace->versions.items[id])] +=
                    by_self ? subject->versions[id].self : subject->versions[id].total;
    }
    double sum = 0;
    for (size_t kind = 0; kind < CODE_KIND_COUNT; kind++)
        sum += by_kind[kind];
    return sum;
}

Shown cost_show_amount(const Measure *measure, double amount)
{
    return measure->unit == UNIT_MS ? show_duration(amount * NS_PER_MS)
                                    : measure_show(measure, amount);
}

const char *cost_describe_amount(const Measure *measure, double amount, Arena *arena)
{
    return measure->kind == MEASURE_BLOCKED
               ? arena_strdup(arena, show_duration(amount * NS_PER_MS).text)
               : unit_describe(measure->unit, amount, arena);
}
