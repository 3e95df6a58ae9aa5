/* Hands jobs to the plan's runners, several at a time. */
#pragma once

#include <sys/types.h>

#include "lab/experiment/job.h"
#include "model/cse/plan.h"
#include "model/cse/search.h"

typedef struct {
    const CseRunner *runner;
    pid_t courier; /* the process that sees the job through; 0 while the slot is idle */
    int ended;     /* a pipe that closes with it */
    FILE *output;
    double started_ms, rests_until_ms;
    size_t failures;  /* in a row */
    CseStepKind step; /* this and the rest are the caller's */
    uint32_t experiment;
    bool times, is_brief;
} Slot;

typedef struct {
    ARRAY(Slot) slots;
    const char *plan_folder;
    Error failure; /* the latest of any runner */
} Dispatcher;

/* What became of a job. */
typedef struct {
    Slot *slot;
    Reply reply;
    const char *failure; /* why there is no usable reply, or NULL */
    double took_ns;
} Delivery;

void dispatch_open(Dispatcher *dispatcher, const CsePlan *plan, const char *plan_folder);
void dispatch_close(Dispatcher *dispatcher);
/* Of the given runner, or of any when it is NULL. NULL while there is none. */
Slot *dispatch_idle_slot(Dispatcher *dispatcher, const CseRunner *runner);
/* Whether some slot of the runner, or of any, has not been given up. */
bool dispatch_has_hope(const Dispatcher *dispatcher, const CseRunner *runner);

bool dispatch_start(Dispatcher *dispatcher, Slot *slot, Job job, Error *error);
/* False if no job ended within a short wait. */
bool dispatch_collect(Dispatcher *dispatcher, Delivery *delivery, Arena *arena);
/* One that has not started its job for a while, as in a full queue, if no job runs; or NULL. */
const CseRunner *dispatch_awaited_runner(const Dispatcher *dispatcher);
/* The slot rests for a while, and is given up after a few failures in a row. */
void dispatch_blame(Dispatcher *dispatcher, Slot *slot, const char *failure);
void dispatch_cancel(Dispatcher *dispatcher); /* every job */
