/* The cost view over replicates: --center and --replicates. */
#pragma once

#include "model/cost/estimate.h"
#include "views/cost/options.h"
#include "views/page/view.h"

typedef struct {
    Estimate estimate;
    EstimateRules rules;
    const char *pattern;   /* NULL without --center */
    IdList named;          /* the centers that it names */
    ShareEstimate share;   /* of those together */
    ShareEstimate *shares; /* by center */
} EstimateState;

/* Whether enough traces were named one by one, and nothing is asked about any one of them. */
bool cost_has_replicates(const Workspace *workspace, const Query *query);
/* The page's state is then an EstimateState, and no CostState: the keys of the pane get both. */
bool cost_build_estimate(Page *page, const Charging *charging, Error *error);
void cost_list_estimates(Page *page);

/* The row of a center, also from that of one of its replicates. */
static inline RowId estimate_center_row(RowId row)
{
    return (CenterId)row;
}
