/* Which request an event or a sample belongs to, as far as the evidence tells. */
#pragma once

#include "model/requests/sightings.h"
#include "model/requests/stack_facts.h"

typedef struct {
    const Requests *requests;
    StackFacts *stacks;    /* by stack id */
    uint32_t *by_activity; /* the innermost request that holds it, or NO_ID */
    RequestSightings *sightings;
} Owners;

Owners owners_new(const Requests *requests);
void owners_free(Owners *owners);

/* Each gives an index into the list of requests, or NO_ID for none and for unknown.
 *
 * An event with an activity id belongs to the request in which that activity started, while the
 * request lasts. A sample of CPU or thread time has no id, and nor has any event of a trace that
 * was recorded without them. It takes the request of its thread's neighbouring events, if both
 * agree or if its stack shows that no await came between. */
uint32_t owners_of_event(const Owners *owners, uint32_t activity, uint32_t thread, int64_t time,
                         StackId stack);
uint32_t owners_of_sample(const Owners *owners, const Measure *measure, const SampleCursor *sample);
