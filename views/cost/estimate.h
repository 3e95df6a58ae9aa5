/* The cost view over replicates: --center and --replicates. */
#pragma once

#include "model/analysis/estimate.h"
#include "views/view.h"

typedef struct {
    Estimate estimate;
    EstimateRules rules;
    const char *pattern;   /* NULL without --center */
    IdList named;          /* the centers that it names */
    ShareEstimate share;   /* of those together */
    ShareEstimate *shares; /* by center */
} EstimateState;

extern const Option OPTION_CENTER, OPTION_REPLICATES, OPTION_MIN_SHARE, OPTION_MAX_UNRESOLVED;

bool cost_asks_for_estimate(const Query *query);
/* Whether the query asks for no more than the flat list, which an estimate can stand in for. */
bool cost_is_flat(const Query *query);
/* Leaves an EstimateState as the page's state, unless the page lacks an input. */
bool cost_build_estimate(Page *page, const Charging *charging, Error *error);
void cost_list_estimates(Page *page);
