/* The self share of cost centers over replicate traces, under the worst reading of what is unknown.
 * A trace is one replicate, whatever its length. */
#pragma once

#include "model/core/verdict.h"
#include "model/cost/call_tree.h"
#include "model/trace/scope.h"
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
    const char *measure; /* its key; NULL for each trace's ranked one */
} Charging;

typedef struct {
    double self, total;
    const CodeVersion *hottest; /* of the trace's frames that are charged to it; may be NULL */
} Weights;

/* An inline site's samples are also its function's, and a mechanism's are those of many. */
typedef enum { CENTER_FUNCTION, CENTER_INLINED, CENTER_MECHANISM } CenterRole;

/* One for each stable name, whatever the module. */
typedef struct {
    Center center;
    CenterRole role;
    const char *symbol; /* as the first trace that has it spells it */
    bool merges;        /* one trace has several symbols of this name, as overloads give */
} StableCenter;

/* The samples at an address where functions were inlined. */
typedef struct {
    CenterId function;
    uint32_t first, end; /* its inline sites, among the replicate's */
    double self;
} InlinedPlace;

typedef struct {
    const Input *input;
    const Measure *measure;
    uint64_t fingerprint;
    const char *fault; /* why it cannot be relied on; or NULL */
    TimeRange window;
    double whole;       /* what was sampled in the scope, and what was lost */
    double unknown;     /* unresolved, ambiguous, lost or of unknown place */
    double samples;     /* about how many the whole stands for; NaN when the input does not say */
    Weights *by_center; /* centers from `center_count` on have none */
    size_t center_count;
    ARRAY(InlinedPlace) places;
    IdList inlined;
    uint32_t blindest_image; /* has the most samples without symbols; or NO_ID */
} Replicate;

/* A zeroed estimate is empty. */
typedef struct {
    Arena arena;
    Map by_name;
    ARRAY(StableCenter) centers;
    ARRAY(Replicate) replicates;
    ARRAY(const Input *) repeats; /* these hold the samples of an earlier one */
} Estimate;

/* Shares, of which the means are NaN without a replicate, and the bounds with fewer than two. */
typedef struct {
    size_t replicates; /* that have samples */
    double mean, low, high;
    double resolved_high; /* the high bound, were no unknown sample the center's */
    double unresolved, worst_unresolved;
    double samples; /* of all replicates; NaN when one does not say */
} ShareEstimate;

/* Adds a replicate. Times that do not fit it are its fault; a process, thread or measure that it
 * lacks is an error. */
bool estimate_add(Estimate *estimate, const Input *input, const ScopeRequest *request,
                  const Charging *charging, Error *error);
/* Charges a replicate's samples to centers. It takes the ambiguous ones out of the profile. */
void estimate_charge(Estimate *estimate, Replicate *replicate, CostProfile *profile,
                     const Charging *charging);
void estimate_free(Estimate *estimate);

bool estimate_center_matches(const StableCenter *center, const char *pattern);
/* The centers that a pattern names. A whole name picks that alone, even if it is part of others. */
IdList estimate_match(const Estimate *estimate, const char *pattern);
/* A sample counts once, in however many of the centers it is. */
Weights estimate_replicate_weights(const Replicate *replicate, const CenterId *centers,
                                   size_t count);
/* Of the centers taken together. */
ShareEstimate estimate_share(const Estimate *estimate, const CenterId *centers, size_t count);

const Replicate *estimate_first_fault(const Estimate *estimate); /* NULL when there is none */
/* Where the bounds alone put the share: above the minimum, not above it, or either. */
Status estimate_share_status(const ShareEstimate *share, const EstimateRules *rules);
bool estimate_has_few_unknowns(const ShareEstimate *share, const EstimateRules *rules);
/* The whole rule. If `reason` is not NULL, it gets the rest of a sentence about the center. */
Status estimate_judge(const Estimate *estimate, const ShareEstimate *share,
                      const EstimateRules *rules, Text *reason);
/* The verdict of --center, on the centers that its pattern names. */
Verdict estimate_gate_center(const Estimate *estimate, const char *pattern, IdList named,
                             const EstimateRules *rules, Arena *arena);
void estimate_describe_share(const ShareEstimate *share, Text *out); /* 12.4% (11.9% to 13.0%) */
bool estimate_has_generated_code(const Trace *trace);                /* IL2CPP's */
