/* Why some costs changed, and which method to name for it. */
#pragma once

#include "model/explain/code_changes.h"
#include "model/explain/selection.h"

#define WHY_CHOICES "tier|profile|work|new|gc|lock|blocked|exceptions|jit|await"

typedef enum {
    WHY_TIER,
    WHY_PROFILE,
    WHY_WORK,
    WHY_NEW,
    WHY_GC,
    WHY_LOCK,
    WHY_BLOCKED,
    WHY_EXCEPTIONS,
    WHY_JIT,
    WHY_AWAIT,
    WHY_UNKNOWN
} Why;

typedef enum { POSSIBLE, LIKELY, SURE } Confidence;

/* The evidence for a cause. */
typedef enum {
    GROUND_TIER,
    GROUND_LOST_R2R, /* so methods are compiled */
    GROUND_PROFILE,
    GROUND_ADDED, /* or removed, in a change for the better */
    GROUND_NEWLY_CALLED,
    GROUND_INLINING,
    GROUND_TRIPS,
    GROUND_EDITED,
    /* From here on, nothing is known to have changed in the code. */
    GROUND_SAME_CODE,
    GROUND_CALLS_MORE, /* of a helper whose other callers kept their time */
    GROUND_LIBRARY,    /* no code of the user's is on its stacks */
    GROUND_SPREAD,
    GROUND_UNPLACED,
    GROUND_UNRECORDED, /* the input does not say what code it ran as */
    GROUND_NOT_MANAGED,
    /* From here on, it is no plain CPU time. */
    GROUND_ALLOCATES,
    GROUND_COLLECTS,
    GROUND_THROWS,
    GROUND_COMPILES,
    GROUND_LOCK,
    GROUND_BLOCKED,
    GROUND_CALL,
    GROUND_AWAIT,
    GROUND_UNSEEN,
    GROUND_COUNT
} Ground;

/* A thread that sleeps or works while it holds a lock shows both; the lock is what others feel. */
enum { LOCK_WEIGHT = 2 };

/* A row of the answer. */
typedef struct {
    CandidateId method;
    CandidateId host;   /* under which it was found: the method itself, or a caller */
    CandidateId inner;  /* the innermost frame with most of the change, if another; or NO_ID */
    CandidateId helper; /* the user's method below it that has the time, if another; or NO_ID */
    CandidateId main_caller; /* of several; or NO_ID */
    int sign;
    Ground ground;
    Confidence confidence;
    Spent spent;               /* the kind with most of the change */
    NameId label;              /* the main one of that kind; or 0 */
    double counts[SIDE_COUNT]; /* of its events, bytes or exceptions, for one unit */
    const CandidateCall *call; /* from the host to the method, or NULL */
    bool is_unsampled;         /* its time shows in the host */
    bool is_outside;           /* most of it is in no request */
    bool may_be_queueing;      /* behind the work of other rows */
    double amounts[SIDE_COUNT], by_kind[COUNTED_BYTES]; /* for one unit; the second is changes */
    double chance;
} MethodChange;

static inline double change_of(const MethodChange *change)
{
    return change->amounts[SIDE_SUBJECT] - change->amounts[SIDE_BASE];
}

/* The costs lie at and below `host`. It narrows the selection to those that the cause covers. */
MethodChange causes_judge(const CostTable *table, CostSelection *selection, CandidateId host,
                          int sign);
/* The method that the cost compiles, if that has R2R code only on the other side. */
uint32_t causes_key_lost_r2r(const CostTable *table, const MethodCost *cost, uint32_t heavy);
Why why_of(Ground ground);
const char *why_name(Why why);
const char *confidence_name(Confidence confidence);  /* for scripts */
const char *confidence_level(Confidence confidence); /* for people */
