/* The requests that a trace served, or the occurrences of any other start and stop activity. */
#pragma once

#include "model/trace/scope.h"

typedef enum {
    REQUEST_FINISHED,
    REQUEST_OPEN,    /* its end is that of the recording, so it took longer */
    REQUEST_UNTIMED, /* it overlaps others, and no activity id says which stop is its own */
} RequestState;

typedef struct {
    int64_t start, end; /* equal for an untimed one */
    NameId label;       /* GET /orders/17; of another activity its first field, or 0 */
    uint32_t route;     /* index into the routes */
    uint32_t process;
    uint32_t start_mark, stop_mark; /* into the trace's marks; the stop may be NO_ID */
    RequestState state;
    bool failed; /* with an unhandled exception */
} Request;

typedef struct {
    const Trace *trace;
    const char *activity;
    ARRAY(Request) list;        /* by start */
    ARRAY(const char *) routes; /* GET /orders/{id}; the first is the activity, for no path */
    bool has_ids;               /* activity ids were recorded */
    /* Those that began before the recording have only a stop, so they are not in the list. */
    size_t began_before;
    int64_t last_early_stop;
    Arena arena;
} Requests;

/* Those that start within the scope's processes and times; a NULL scope has all. `activity` names
 * an interval, such as SERVED_REQUEST, and must outlive the result. */
Requests requests_find(const Trace *trace, const Scope *scope, const char *activity);
void requests_free(Requests *requests);
bool requests_are_served(const Requests *requests);
/* By route: whether its requests stay open, as WebSockets and streams do, beside at least as many
 * others. Their length says nothing of speed, and would dwarf all else. The caller frees the flags.
 */
NEVER_NULL bool *requests_new_lasting_flags(const Requests *requests);
/* The name of each activity that starts in the trace, once, in order of first start. */
IdList requests_activities(const Trace *trace);
/* The label where that is a path, and otherwise the activity with the label. It may use `scratch`,
 * which is empty on entry. */
const char *request_name(const Requests *requests, const Request *request, Text *scratch);

static inline int64_t request_length(const Request *request)
{
    return request->end - request->start;
}

/* Whether most of the trace's HTTP calls, and many, had to open a connection. */
bool requests_calls_connect_anew(const Trace *trace);
#define REUSE_CONNECTIONS                                                                          \
    "Keep one HttpClient, or use IHttpClientFactory, so that connections are reused."
