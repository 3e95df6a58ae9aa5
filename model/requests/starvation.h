/* When work waited for a thread of the pool, and what blocked the threads that it had. */
#pragma once

#include "model/trace/scope.h"

/* A run of threads that the pool added late, for one reason. */
typedef struct {
    int64_t from, to;
    uint32_t process;
    uint32_t added, threads; /* how many it had after the last */
    PoolReason reason;       /* POOL_STARVED or POOL_TASK_BLOCKED */
} Shortage;

/* Where threads of the pool were blocked at the moments when it added one. */
typedef struct {
    MethodId site; /* the user's method, or else the innermost one that says anything; or NO_ID */
    NameId label;  /* the lock or the kind of wait */
    StackId stack; /* of one of its waits */
    uint32_t threads; /* the most at once */
    uint32_t added;   /* at how many of those moments */
    double blocked;   /* ns, over all threads, of the waits that were open at one */
    int64_t from, to; /* the first and the last of those moments */
} Blocker;

typedef struct {
    ARRAY(Shortage) shortages; /* by process and time; none in a healthy pool */
    ARRAY(Blocker) blockers;   /* most blocked time first */
    int64_t time;              /* in which any shortage lasted, added over processes */
    uint32_t added, most_threads;
    bool cpus_are_full; /* on average, the scope's threads kept nearly all of them busy */
} Starvation;

/* A NULL scope is all of every process. */
Starvation starvation_find(const Trace *trace, const Scope *scope);
/* Whether requests may have spent their unrecorded time in a queue. */
static inline bool starvation_makes_queues(const Starvation *starvation)
{
    return starvation->time > 0 || starvation->cpus_are_full;
}

void starvation_free(Starvation *starvation);
