/* The kinds of cost that a comparison tells apart. */
#pragma once

/* No moment of a thread counts for two of these, but for SPENT_QUEUE. */
typedef enum {
    SPENT_CPU,
    SPENT_GC, /* pauses, at the code that allocates or that asks for a collection */
    SPENT_THROWING,
    SPENT_JIT,
    SPENT_LOCK,
    SPENT_BLOCKED,
    SPENT_CALL,    /* through HttpClient */
    SPENT_AWAIT,   /* by the runtime's events, or inferred where units do not overlap */
    SPENT_UNSEEN,  /* what those leave of a request; its stack is where the request ends */
    SPENT_QUEUE,   /* waiting for a CPU; in a request, an estimate that is part of the last */
    COUNTED_BYTES, /* this and the next are no times */
    COUNTED_THROWS,
    SPENT_KIND_COUNT
} Spent;

/* Sets of them. */
#define SPENT_BIT(spent) (1U << (spent))
#define SPENT_RUNNING (SPENT_BIT(SPENT_JIT) - 1)
#define SPENT_HOLDING (SPENT_BIT(SPENT_LOCK) | SPENT_BIT(SPENT_BLOCKED)) /* a thread, off a CPU */
#define SPENT_AWAITING (SPENT_BIT(SPENT_CALL) | SPENT_BIT(SPENT_AWAIT) | SPENT_BIT(SPENT_UNSEEN))
#define SPENT_ON_A_THREAD (SPENT_BIT(SPENT_CALL) - 1)
#define SPENT_ANY_TIME (SPENT_BIT(COUNTED_BYTES) - 1)
