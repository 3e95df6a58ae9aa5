/* Cost by the method that is responsible: the innermost of the user's, or else the innermost one
 * that is no plumbing. */
#pragma once

#include "model/cost/centers.h"
#include "model/cost/profile.h"
#include "model/requests/stack_facts.h"

typedef struct {
    CenterId center;
    MethodId method; /* one of the center's */
    double weight, count;
    NameId label; /* that has most of the weight; or 0 */
    double label_weight;
} SiteCost;

typedef ARRAY(SiteCost) SiteCosts;

typedef struct {
    const Trace *trace;
    const StackFacts *stacks;
    Centers centers;
    CenterId *center_by_method; /* plus 1 */
} SiteIndex;

/* It borrows the facts. */
SiteIndex sites_index(const Trace *trace, const StackFacts *stacks);
void sites_free_index(SiteIndex *index);

MethodId sites_method_at(const SiteIndex *index, StackId stack); /* NO_ID when none is known */
CenterId sites_center_of(SiteIndex *index, MethodId method);
/* Without namespace and parameters: Audit.Record. */
const char *sites_short_name(SiteIndex *index, MethodId method, Arena *arena);

/* Each list has the largest first, and is the caller's to free. */
SiteCosts sites_of_stacks(SiteIndex *index, const double *weight_by_stack);
SiteCosts sites_of_events(SiteIndex *index, const CostProfile *profile);
double sites_weight_of(const SiteCosts *costs, CenterId center);
/* The method that the site calls and that has most of its weight; or NO_ID. */
MethodId sites_main_callee(SiteIndex *index, const double *weights, const SiteCost *site);
