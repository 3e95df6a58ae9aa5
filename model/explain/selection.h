/* Some of a table's costs: their amount, and the method that has most of their change. */
#pragma once

#include "model/explain/placing.h"

typedef IdList CostSelection; /* indexes of costs; whoever gets one frees it */

static inline MethodCost *selected(const CostTable *table, const CostSelection *selection, size_t i)
{
    return &table->costs.items[selection->items[i]];
}

/* What the cost adds to the change for one unit. */
static inline double cost_change(const CostTable *table, const MethodCost *cost)
{
    return work_per_unit(&table->work, cost->side,
                         cost->side == SIDE_BASE ? -cost->sum : cost->sum);
}

void amount_add_cost(Amount *amount, const MethodCost *cost, double factor);
Amount selection_amount(const CostTable *table, const CostSelection *selection);
double selection_change(const CostTable *table, const CostSelection *selection);
/* Those of a set of kinds that no row has. */
CostSelection selection_of_kinds(const CostTable *table, unsigned kinds);

/* Sorts costs into groups; NO_ID is none. */
typedef uint32_t (*CostKey)(const CostTable *table, const MethodCost *cost, uint32_t argument);

uint32_t cost_key_leaf(const CostTable *table, const MethodCost *cost, uint32_t unused);
uint32_t cost_key_owner(const CostTable *table, const MethodCost *cost, uint32_t unused);
uint32_t cost_key_label(const CostTable *table, const MethodCost *cost, uint32_t unused);
uint32_t cost_key_spent(const CostTable *table, const MethodCost *cost, uint32_t unused);
/* The user's method that calls this one. */
uint32_t cost_key_caller(const CostTable *table, const MethodCost *cost, CandidateId callee);
/* This method, if the cost's stack has it. */
uint32_t cost_key_below(const CostTable *table, const MethodCost *cost, CandidateId method);

CostSelection selection_where(const CostTable *table, const CostSelection *from, CostKey key,
                              uint32_t argument, uint32_t wanted);

typedef struct {
    uint32_t key; /* NO_ID when no group changed that way */
    double part;  /* of the selection's change */
} Leader;

/* The group that changed most, in the direction of the sign. */
Leader selection_leader(const CostTable *table, const CostSelection *selection, int sign,
                        CostKey key, uint32_t argument);

typedef struct {
    CandidateId method;
    Amount amount;
} MethodTotal;

typedef ARRAY(MethodTotal) MethodTotals;

/* Each named method at and below which the costs changed by at least `least`, either way; callees
 * come before their callers. The callers of `top`, which may be NO_ID, are left out. */
MethodTotals selection_totals(const CostTable *table, const CostSelection *selection,
                              CandidateId top, double least);
