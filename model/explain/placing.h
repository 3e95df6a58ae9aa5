/* Which methods each cost is charged to. */
#pragma once

#include "model/explain/cost_table.h"

/* Sets the leaf, owner and host of every cost, the time of every method and call, and the code
 * that each method ran as. */
void placing_find_methods(CostTable *table);

static inline CandidateMethod *table_method(const CostTable *table, CandidateId id)
{
    return &table->candidates.list.items[id];
}

static inline const Run *table_run(const CostTable *table, const MethodCost *cost)
{
    return &table->work.runs.items[cost->run];
}

/* From the innermost frame outward, as far as the frames are callers. */
#define FOR_EACH_FRAME(at, table, cost)                                                            \
    for (StackId at = (cost)->stack; (at) != EMPTY_STACK; (at) = (table)->callers[(cost)->run][at])
