/* The samples of both sides, and what each side knows of every method in them. */
#pragma once

#include "model/coverage/coverage.h"
#include "model/pgo/noise.h"

typedef uint32_t SuspectId;

enum { STRETCHES = 12 }; /* equal parts of a run's time */

/* One recording, as far as it is compared. */
typedef struct {
    const Input *input;
    int side;
    Scope scope;
    Platform platform;

    /* Set by ledger_build. */

    SuspectId *suspects; /* by method */
    double whole;        /* the weight of its work */
    double count;        /* how many samples that is */
    double by_stretch[STRETCHES];
    double warming;       /* the weight in code that better code replaced */
    double unevenness;    /* the deviation of the sampler's pace, in the logarithm */
    double crowding;      /* from 0 to 1: how much of its usual pace the sampler lost */
    double stalls, polls; /* the sums of its charges' */
} Run;

typedef ARRAY(Run) Runs;

typedef struct {
    double self[CODE_KIND_COUNT], total[CODE_KIND_COUNT];
} KindWeights;

/* A method on one side. */
typedef struct {
    bool exists;
    KindSet kinds;      /* of all code that it had */
    CodeKind last_kind; /* the best of them */
    uint32_t code_size; /* of that code; each size is 0 when unknown */
    uint32_t il_size;
    double self, total;
    double from_optimised; /* the part of the total in which its caller could have inlined it */
    KindWeights *weights;  /* NULL when it is on no stack */
} Presence;

typedef enum { TIER_SAME, TIER_WORSE, TIER_BETTER, TIER_OTHER } TierChange;

/* Why a method's profile is in question, from the weakest reason on. */
typedef enum {
    PROFILE_SAME,
    PROFILE_TRIPS, /* only its loops run for longer, which is work */
    PROFILE_BRANCHES,
    PROFILE_RECEIVERS,
    PROFILE_LOST,
    PROFILE_GAINED,
    PROFILE_STALE,
} ProfileChange;

/* A method by name, with all its instantiations, in every run. */
typedef struct {
    const char *name, *module; /* as the Cost pane has them */
    NameParts parts;
    MethodKind kind;
    bool is_own; /* managed, and no part of the framework */
    Presence sides[SIDE_COUNT];

    /* Set by suspects_examine. */

    TierChange tier;
    bool tier_is_certain; /* one side never had the other's best code */
    CodeKind ran_as[SIDE_COUNT];
    ProfileChange profile;
    uint32_t audited; /* its method in the audit, or NO_ID */
    int moved;        /* 1 if it has a frame only in the subject, -1 if only in the base */
} Suspect;

/* The frames of a stack that it may be charged to. */
typedef enum {
    AT_LEAF,
    AT_STABLE,  /* the innermost that did not move */
    AT_OWNER,   /* the innermost of those that is the program's own; or else AT_STABLE */
    AT_CHANGED, /* the innermost below the owner that is known to have changed; may be NO_ID */
    AT_MOVED,   /* the one below the owner that moved; may be NO_ID */
    PLACE_COUNT
} ChargePlace;

/* The samples of one run that have one stack. */
typedef struct {
    uint32_t run;
    StackId stack;
    double weight;
    float by_stretch[STRETCHES];
    float stalls; /* the variance that repeated samples of one waiting thread add */
    float polls;  /* those repeats that were in a GC poll */
    SuspectId at[PLACE_COUNT];
    bool is_warming;
    bool chosen;  /* by the latest selection */
    bool claimed; /* by a row */
} Charge;

/* A call that a sample or the JIT showed. */
typedef struct {
    SuspectId caller, callee;
    bool inlined[SIDE_COUNT], refused[SIDE_COUNT];
    const char *reason; /* for refusing */
} InlineLink;

typedef struct {
    Arena arena;
    Runs runs;
    ARRAY(Suspect) suspects;
    ARRAY(Charge) charges;
    ARRAY(InlineLink) links;
    Map by_key, link_by_pair;
    double whole[SIDE_COUNT], count[SIDE_COUNT];
    size_t run_count[SIDE_COUNT];       /* of those that have work */
    bool lists_all_methods[SIDE_COUNT]; /* not just the sampled ones */
    bool has_inlining[SIDE_COUNT];
} Ledger;

/* Takes over the runs and their scopes. A trace that a side has twice counts once. */
Ledger ledger_build(Runs runs);
void ledger_free(Ledger *ledger);
/* By a name as a trace or a profile spells it; NO_ID when no run has it. */
SuspectId ledger_find(const Ledger *ledger, Slice name);

static inline SuspectId run_suspect_at(const Run *run, StackId stack)
{
    const Trace *trace = run->input->trace;
    return run->suspects[trace->versions.items[trace->stacks.nodes.items[stack].version].method];
}

static inline StackId run_caller_of(const Run *run, StackId stack)
{
    return run->input->trace->stacks.nodes.items[stack].caller;
}

/* Higher for code that is usually faster; 0 when the kind says nothing of that. */
int code_kind_rank(CodeKind kind);
bool code_kind_may_inline(CodeKind kind);
