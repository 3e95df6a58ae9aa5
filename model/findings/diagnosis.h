/* Where one trace's time went, and what stands out in it. docs/diagnosis.md lists the rules. */
#pragma once

#include "model/requests/accounts.h"
#include "model/requests/latency.h"
#include "model/source/line_cost.h"
#include "model/workspace.h"

/* The query that shows what a finding rests on. */
typedef struct {
    const char *command;
    struct {
        const char *option, *value; /* the value is "" for a switch */
    } settings[3];
} EvidenceQuery;

typedef struct {
    const char *rule, *cause;
    double cost;      /* ns; NAN when the trace does not tell */
    double share;     /* of the time accounted for, or else of the samples; 0 for none */
    const char *name; /* of the responsible method, as the Cost pane has it; may be NULL */
    HotLine line;
    const char *text;   /* one sentence, which starts with the method */
    const char *detail; /* what adds to that; may be NULL */
    const char *remedy;
    const char *basis; /* what the cost counts, where the evidence has another figure; or NULL */
    EvidenceQuery evidence;
} TraceFinding;

typedef struct {
    Arena arena;
    /* Of requests if the trace served any, and otherwise of its threads while they were not idle.
     */
    Account time;
    bool of_requests;
    Latency latency;
    size_t connections; /* requests that stay open, and are left out of all the above */
    const char *connections_route;
    double cpu;                  /* ns of all threads; NAN when unknown */
    double background_jit_share; /* of that */
    double elapsed;              /* ns */
    bool may_queue;              /* requests, for a CPU or a thread */
    /* The method with most of the CPU time, whether or not that stands out. */
    const char *hottest;
    double hottest_share;
    bool hottest_has_libraries; /* its share includes the library code that it calls */
    double unplaced_share;      /* of the working samples */
    /* Of a program that mostly waits: where, in words, and for what share of the time; or NULL. */
    const char *main_wait;
    double main_wait_share;
    bool has_samples, is_idle;
    bool cpu_is_rough;            /* it is from the runtime's sampler */
    ARRAY(TraceFinding) findings; /* the costliest first */
} Diagnosis;

Diagnosis diagnosis_of(const Input *input, const Scope *scope);
/* In ns, without calls, awaits and what was not seen. */
double diagnosis_time_here(const Diagnosis *diagnosis);
void diagnosis_free(Diagnosis *diagnosis);
/* Whether so much time is worth a finding. An idle program has nothing that is. */
bool diagnosis_is_notable(const Diagnosis *diagnosis, double cost);
/* Gives a cost to a finding from elsewhere, whose share is of the samples, and drops the hot method
 * that it explains. False when that cost is too small to list. */
bool diagnosis_weigh(Diagnosis *diagnosis, TraceFinding *finding);
