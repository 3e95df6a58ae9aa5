/* Fills the table of costs from the traces of both sides. */
#pragma once

#include "model/explain/cost_table.h"

/* Takes over the work. It sets each cost's amounts; placing_find_methods sets the rest. */
CostTable costs_collect(Work work);
void costs_free(CostTable *table);
