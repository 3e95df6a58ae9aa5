/* Lays lines that have a cost out in source order, among the lines around them. */
#pragma once

#include "model/source/line_cost.h"

typedef struct {
    LineCost line;
    Slice text;    /* of the source; its data is NULL when that is not at hand */
    size_t indent; /* that the method's rows share */
} SourceRow;

typedef struct {
    CostProfile profile;
    LineCosts costs;
    double whole, hottest;
    size_t costly_methods;
    ARRAY(SourceRow) rows;
} LinesState;

/* Sets `rows` and `hottest` from `costs`. */
void cost_listing_fill(LinesState *state, bool with_context);
/* NULL for a place that is no line. */
const SourceText *cost_listing_source(const LinesState *state, const SourcePlace *place);
