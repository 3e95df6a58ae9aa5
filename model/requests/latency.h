/* How long some requests took, and the gate on that. */
#pragma once

#include "model/core/verdict.h"
#include "model/requests/requests.h"

typedef struct {
    double ns;        /* NAN when unknown */
    bool at_least;    /* it falls among requests that are still open */
    uint32_t request; /* the finished one that took this long, or NO_ID */
} Percentile;

typedef struct {
    size_t count, finished, open, untimed, failed;
    /* By nearest rank. An open request counts as slower than it has been so far (Kaplan-Meier). */
    Percentile p50, p90, p99, max;
    double total; /* ns, with the open ones' time so far */
    double mean;  /* of the finished ones; NAN for none */
} Latency;

/* `chosen` are indexes into the list; it is left in rising order of length. */
Latency latency_of(const Requests *requests, IdList *chosen);

/* Steps of a histogram: under 1 us, then from 1, 2, 5, 10, 20 us and so on. */
enum { LATENCY_STEPS = 32 };
size_t latency_step(int64_t ns);
int64_t latency_step_start(size_t step);

/* `doubt` says why the evidence cannot decide, or is NULL. */
Verdict latency_judge_p99(const Requests *requests, IdList *chosen, double limit, const char *doubt,
                          Arena *arena);
