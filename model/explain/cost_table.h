/* Where the time of each side went: every cost in its traces, by stack and by kind. */
#pragma once

#include "model/explain/candidates.h"
#include "model/explain/noise.h"
#include "model/explain/spent.h"

/* The samples or events of one run that have one stack, kind and label. */
typedef struct {
    uint32_t run;
    int side;
    StackId stack;
    Spent spent;
    NameId label;    /* the lock, kind of wait, type, address, route or compiled method; or 0 */
    bool is_outside; /* not known to be part of any request */
    NameId library;  /* in a service, the assembly that ran with none of the user's code; or 0 */
    double sum, variance, events;
    float by_slot[SLOTS];

    /* Each of these may be NO_ID. */

    CandidateId leaf;  /* the innermost managed frame, or else the innermost */
    CandidateId owner; /* the innermost of the user's */
    CandidateId host;  /* the owner, or the caller above all calls that only one side has */

    CodeKind kind;    /* of the innermost frame's code */
    bool is_unplaced; /* its inner frames are unknown, so it has no owner */
    bool is_warming;  /* in code that tiering was about to replace */
    bool has_row;
} MethodCost;

typedef struct {
    Work work;
    CandidateTable candidates;
    ARRAY(MethodCost) costs;
    StackId **callers; /* by run and stack; none above an async method that resumed, or the request
                          pipeline */
    double samples[SIDE_COUNT];
} CostTable;
