/* The methods of all runs, matched by name, with the code that each had on each side. */
#pragma once

#include "model/coverage/coverage.h"
#include "model/explain/work.h"

typedef uint32_t CandidateId;

/* A method on one side. */
typedef struct {
    bool exists;
    KindSet kinds;      /* of all code that it had */
    CodeKind best_kind; /* of those */
    CodeKind ran_as;    /* the kind with most of its own time, or else the best */
    uint32_t code_size; /* of the best; each size is 0 when unknown */
    uint32_t il_size;
    double self, total; /* time for one unit */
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

/* A method with all its instantiations; or a placeholder, such as a route, for time that shows in
 * no method. */
typedef struct {
    const char *name, *module; /* as the Cost pane has them */
    NameParts parts;
    MethodKind kind;
    bool is_own; /* the user's code */
    bool is_placeholder;
    Presence sides[SIDE_COUNT];

    /* Set by code_changes_find. */

    TierChange tier;
    ProfileChange profile;
    uint32_t audited; /* its method in the audit, or NO_ID */
} CandidateMethod;

/* A call that a stack or the JIT showed. A stack's may pass through library code. */
typedef struct {
    CandidateId caller, callee;
    double time[SIDE_COUNT];         /* for one unit */
    bool from_optimised[SIDE_COUNT]; /* seen in code that could have inlined it */
    bool is_direct;
    bool inlined[SIDE_COUNT], refused[SIDE_COUNT];
    const char *reason; /* for refusing */
} CandidateCall;

typedef struct {
    ARRAY(CandidateMethod) list;
    ARRAY(CandidateCall) calls;
    Map by_key, call_by_pair;
    bool lists_all_methods[SIDE_COUNT]; /* not just the sampled ones */
    bool has_inlining[SIDE_COUNT];
    bool is_tiering_up[SIDE_COUNT]; /* hot methods still got new code late in a recording */
    Arena arena;
} CandidateTable;

CandidateTable candidates_list(Work *work);
void candidates_free(CandidateTable *candidates);
/* By a name as a trace or a profile spells it; NO_ID when no run has it. */
CandidateId candidates_find(const CandidateTable *candidates, Slice name);
/* These two find or add. A call is valid until the next is added. */
CandidateId candidates_placeholder(CandidateTable *candidates, const char *name);
CandidateCall *candidates_add_call(CandidateTable *candidates, CandidateId caller,
                                   CandidateId callee);
/* NULL when nothing showed it. */
const CandidateCall *candidates_call(const CandidateTable *candidates, CandidateId caller,
                                     CandidateId callee);
/* An async method has a frame for its start and one for its state machine, and lambdas may too. */
bool candidates_share_source(const CandidateTable *candidates, CandidateId a, CandidateId b);
/* Whether every run had the same command line, and the same build of the user's code. */
bool candidates_are_of_one_build(const CandidateTable *candidates, const Work *work);

static inline CandidateId run_candidate_at(const Run *run, StackId stack)
{
    const Trace *trace = run->input->trace;
    return run->candidates[trace->versions.items[trace->stacks.nodes.items[stack].version].method];
}

static inline CodeKind run_kind_at(const Run *run, StackId stack)
{
    const Trace *trace = run->input->trace;
    return platform_kind(&run->platform,
                         &trace->versions.items[trace->stacks.nodes.items[stack].version]);
}

/* Higher for code that is usually faster; 0 when the kind says nothing of that. */
int code_kind_rank(CodeKind kind);
bool code_kind_may_inline(CodeKind kind);
