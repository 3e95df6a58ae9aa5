/* The self share of cost centers over replicate traces, under the worst reading of what is unknown.
 * A trace is one replicate, whatever its length. */
#pragma once

#include "model/analysis/call_tree.h"
#include "model/analysis/scope.h"
#include "model/analysis/verdict.h"
#include "model/workspace.h"

enum { FEWEST_REPLICATES = 3 };

typedef struct {
    double min_share, max_unresolved;
} EstimateRules;

#define ESTIMATE_DEFAULT_RULES ((EstimateRules){0.03, 0.01})

/* How samples are charged, as in the cost list. */
typedef struct {
    Grouping grouping;
    bool raw;
    const char *platform; /* may be NULL */
    StackRules stacks;
} Charging;

typedef struct {
    double self, total;
} Weights;

typedef struct {
    const Input *input;
    uint64_t fingerprint;
    const char *fault; /* why it cannot be relied on; or NULL */
    TimeRange window;
    double whole;       /* what was sampled in the scope, and what was lost */
    double unknown;     /* unresolved, ambiguous or lost */
    Weights *by_center; /* centers from `center_count` on have none */
    size_t center_count;
} Replicate;

/* A zeroed estimate is empty. */
typedef struct {
    Arena arena;
    Map by_name;
    ARRAY(Center) centers; /* by their stable names, whatever the module */
    ARRAY(Replicate) replicates;
    ARRAY(const Input *) repeats; /* these hold the samples of an earlier one */
} Estimate;

/* Shares, of which the means are NaN without a replicate, and the bounds with fewer than two. */
typedef struct {
    size_t replicates; /* that have samples */
    double mean, low, high;
    double resolved_high; /* the high bound, were no unknown sample the center's */
    double unresolved, worst_unresolved;
} ShareEstimate;

/* Adds a replicate. Times that do not fit it are its fault; a process or a thread that it lacks is
 * an error. */
bool estimate_add(Estimate *estimate, const Input *input, const ScopeRequest *request,
                  const Charging *charging, Error *error);
void estimate_free(Estimate *estimate);

/* The centers that a pattern names. A whole name picks that alone, even if it is part of others. */
IdList estimate_match(const Estimate *estimate, const char *pattern);
Weights replicate_weights(const Replicate *replicate, const CenterId *centers, size_t count);
/* Of the centers taken together. */
ShareEstimate estimate_share(const Estimate *estimate, const CenterId *centers, size_t count);

const Replicate *estimate_first_fault(const Estimate *estimate); /* NULL when there is none */
/* Where the bounds alone put the share: above the minimum, not above it, or either. */
Status share_status(const ShareEstimate *share, const EstimateRules *rules);
bool share_has_few_unknowns(const ShareEstimate *share, const EstimateRules *rules);
/* The whole rule. If `reason` is not NULL, it gets the rest of a sentence about the center. */
Status estimate_judge(const Estimate *estimate, const ShareEstimate *share,
                      const EstimateRules *rules, Text *reason);
void share_describe(const ShareEstimate *share, Text *out); /* 12.4% (11.9% to 13.0%) */
