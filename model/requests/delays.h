/* What held each request up, and for how long. */
#pragma once

#include "model/requests/owners.h"

/* Where several cover one moment of a request, the first of them gets it. */
typedef enum {
    PART_GC,
    PART_LOCK,
    PART_JIT,
    PART_WAIT,  /* its thread is blocked, other than on a lock */
    PART_CHILD, /* a call through HttpClient */
    PART_AWAIT,
    PART_CPU,
    PART_OTHER,
    PART_COUNT
} TimePart;

/* One contention, compilation, wait, call, await or CPU sample. GC pauses are not among them. */
typedef struct {
    int64_t from, to; /* equal for a CPU sample */
    int64_t charged;  /* what it adds to the request's account */
    uint32_t request;
    TimePart part;
    MethodId site;   /* the user's method, or else the innermost one that says anything; or NO_ID */
    NameId label;    /* the lock, the compiled method, the kind of wait or the address; or 0 */
    StackId stack;   /* of a call or an await */
    bool is_sampled; /* its times are only near those of the wait */
    int64_t beyond;  /* of such a one, what lies outside the request's free time */
} Delay;

typedef ARRAY(Delay) Delays;

/* Sorted by request, part and start, and not yet charged, but for CPU samples. */
Delays delays_find(const Owners *owners, bool recorded[PART_COUNT]);
