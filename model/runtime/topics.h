/* Whether a trace would show a kind of runtime event, had one happened, and how to record it. */
#pragma once

#include "model/trace/trace.h"

typedef enum {
    TOPIC_GC,
    TOPIC_ALLOC,
    TOPIC_LOCKS,
    TOPIC_WAITS,
    TOPIC_EXCEPTIONS,
    TOPIC_JIT,
    TOPIC_POOL,
    TOPIC_REQUESTS,
    TOPIC_HTTP_CALLS,
    TOPIC_AWAITS,
    TOPIC_COUNT
} Topic;

/* Only `collect` writes into a trace what it asked for. Of other traces, an event that comes with
 * the same keyword says yes, and little says no. */
typedef enum { RECORDED_UNKNOWN, RECORDED_NO, RECORDED_YES } Recorded;

Recorded topic_recorded(const Trace *trace, Topic topic);
bool topic_can_be_recorded(const Trace *trace, Topic topic); /* its runtime is new enough */
Topic topic_of_measure(const Measure *measure);              /* of the runtime's events */
const char *topic_profile(Topic topic);                      /* for `collect --profile` */
/* For a trace that has none of the topic's events: that none happened, or that they were not
 * recorded and how to record them. It starts in lower case and has no full stop. */
const char *topic_explain_absence(const Trace *trace, Topic topic, Arena *arena);
/* False when its version is not known. */
bool topics_runtime_is_older(const Trace *trace, long major);
