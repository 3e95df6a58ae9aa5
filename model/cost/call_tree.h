/* The samples of one or two traces as a top-down tree of cost centers, and its flat totals. */
#pragma once

#include "model/core/side.h"
#include "model/cost/centers.h"
#include "model/cost/profile.h"

typedef uint32_t CallId;
enum { ROOT_CALL = 0 };

typedef struct {
    double self[SIDE_COUNT], total[SIDE_COUNT];
} Cost;

typedef struct {
    CallId parent;                    /* always a lower id */
    CallId first_child, next_sibling; /* NO_ID at the end */
    CenterId center;
    StackId first_stack; /* of the subject's stacks that enter here; EMPTY_STACK at the end */
    bool recursive;      /* its center is among its ancestors too */
    Cost cost;
} Call;

#define NOT_MINE_CENTER "[none of your code]"

typedef ARRAY(const char *) Patterns;

typedef struct {
    Patterns fold; /* frames to charge to their callers */
    Patterns hide; /* frames whose samples are left out, of the base too */
    const char
        *focus; /* if set, only stacks with such a frame enter the tree; the base stays whole */
    bool mine;  /* folds all but the user's own methods, and frames that may be such */
    /* Async plumbing is left out from between its caller and its callee, unless `kept` names it. */
    bool skips_plumbing;
    Patterns kept;
} StackRules;

/* The events of one label that end at one call. */
typedef struct {
    CallId call;
    NameId label;
    double weight;
    LabelTally tally;
} CallLabel;

typedef struct {
    CenterId center; /* NO_ID when it is on no stack that counts */
    double self, total;
} VersionCost;

typedef struct {
    const Trace *trace;
    const Measure *measure;
    Platform platform;
    double whole; /* the base of its shares */
    double hidden;
    double unresolved; /* the innermost frame has no name */
    double unplaced;
    double cut;
    VersionCost *versions;
    ARRAY(CallLabel) labels; /* empty for a measure without labels */
} CostSide;

typedef struct CallTree {
    Centers centers;
    CostSide sides[SIDE_COUNT]; /* the baseline's trace is NULL without one */
    ARRAY(Call) calls;
    Map by_parent_and_center;
    Cost *by_center;      /* a total counts each sample once; NAN when an export does not give it */
    double *stack_totals; /* of the subject */
    StackId *next_stack;
} CallTree;

CallTree call_tree_new(Centers centers); /* takes over the centers */
/* `weights` are the profile's work or its waits. Add each side once, then finish. */
void call_tree_add(CallTree *tree, int side, const CostProfile *profile, Platform platform,
                   const double *weights, const StackRules *rules);
void call_tree_finish(CallTree *tree);
void call_tree_free(CallTree *tree);

/* Adds the subject's total at a call, by the kind of that frame's code. */
void call_tree_add_kinds(const CallTree *tree, CallId call, double by_kind[CODE_KIND_COUNT]);
