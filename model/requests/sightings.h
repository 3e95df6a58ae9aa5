/* The events at which a thread was seen to work for a request, or for none. */
#pragma once

#include "model/requests/requests.h"

typedef struct {
    int64_t time;
    StackId stack;
    NameId activity;  /* 0 for none */
    uint32_t request; /* where there are no activity ids, the one that starts or stops; or NO_ID */
} RequestSighting;

typedef struct RequestSightings RequestSightings;

/* It costs nothing until it is asked. */
NEVER_NULL RequestSightings *sightings_new(const Requests *requests);
void sightings_free(RequestSightings *sightings); /* accepts NULL */
/* The thread's last one up to that time, and its first one after it. One that is missing, as both
 * are for NULL, has no stack, activity or request. It is quickest when each thread is asked in
 * order of time. */
void sightings_around(RequestSightings *sightings, uint32_t thread, int64_t time,
                      RequestSighting *before, RequestSighting *after);
