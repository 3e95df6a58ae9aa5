/* Why a set of samples changed, and which method to name for it. */
#pragma once

#include "model/explain/noise.h"
#include "model/explain/suspects.h"

typedef enum { WHY_TIER, WHY_PROFILE, WHY_WORK, WHY_NEW, WHY_UNKNOWN } Why;
typedef enum { POSSIBLE, LIKELY, SURE } Confidence;

/* The evidence for a cause. */
typedef enum {
    GROUND_TIER,
    GROUND_TIER_BELOW, /* of the methods that it calls, of which `inner` is the main one */
    GROUND_PROFILE,
    GROUND_ADDED, /* or removed, in a change for the better */
    GROUND_NEWLY_CALLED,
    GROUND_INLINING,
    GROUND_TRIPS,
    GROUND_SAME_CODE,
    GROUND_EDITED,
    GROUND_SPREAD,
    GROUND_UNRECORDED, /* the input does not say what code it ran as */
    GROUND_NOT_MANAGED,
} Ground;

typedef struct {
    SuspectId method;
    SuspectId host;  /* the frame that the samples were charged to: the method, or its caller */
    SuspectId inner; /* the innermost frame with most of the change, if that is another; or NO_ID */
    Difference difference;
    int sign;
    Ground ground;
    Confidence confidence;
    bool is_unsampled;      /* its time shows in the host */
    const InlineLink *link; /* from the host to the method, or NULL */
} Blame;

/* Of the chosen charges, which lie in `host`, or below it in `moved` unless that is NO_ID. */
Blame blame_chosen(const Ledger *ledger, const Yardstick *yardstick, SuspectId host,
                   SuspectId moved, Difference difference);
bool suspect_has_other_size(const Suspect *suspect); /* of code of one kind, and notably */
/* The runtime's sampler often stops a thread as a method returns. So a caller that does little
 * itself, on this side, may grow in place of its callee. */
bool suspect_only_calls(const Ledger *ledger, SuspectId caller, SuspectId callee, int side);
Why why_of(Ground ground);
const char *why_name(Why why);
const char *confidence_name(Confidence confidence);
