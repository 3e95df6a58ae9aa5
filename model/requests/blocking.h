/* The times for which a thread could not go on, from the measures that tell of them. */
#pragma once

#include "model/requests/requests.h"
#include "model/requests/stack_facts.h"

typedef struct {
    int64_t from, to;
    NameId label; /* the lock, the compiled method, or the kind of wait */
} BlockedSpan;

/* For a sample of locks, waits, compilations or blocked time. False for any other, for an idle
 * thread's, and for sampled blocked time that the runtime's events give exactly. */
bool blocking_of_sample(const Trace *trace, const StackFacts *stacks, const Measure *measure,
                        const SampleCursor *sample, BlockedSpan *out);
/* A flag for each stack, which the caller frees: its sampled waits lie between the occurrences of
 * an activity, and not in them. NULL for other measures, and for served requests, whose stacks
 * tell. */
bool *blocking_new_outside_flags(const Requests *requests, const Measure *measure);
/* By sample of blocked time: whether it is a lock or a wait that has an event, although inlining
 * has left only a stub of the call. The caller frees the flags. */
NEVER_NULL bool *blocking_new_reported_flags(const Trace *trace);
