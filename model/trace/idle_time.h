/* Which blocked threads held up a program that does one thing at a time. A thread that waits while
 * another runs costs nothing, so only the time in which none ran is shared among those that wait.
 */
#pragma once

#include "model/trace/scope.h"

typedef enum { THREAD_ACTIVE, THREAD_BLOCKED, THREAD_AWAITS, THREAD_WAITS_FOR_OTHERS } ThreadDoing;

typedef struct {
    uint32_t thread; /* may be NO_ID unless it is blocked */
    int64_t from, to;
    double time;
    ThreadDoing doing;
} ThreadSpan;

typedef struct IdleTime IdleTime;

/* Without `counts_all`, a thread that hardly ever runs gets no share at all. */
NEVER_NULL IdleTime *idle_time_new(const Trace *trace, const Scope *scope, bool counts_all);
void idle_time_free(IdleTime *idle); /* accepts NULL */
/* Note every span, settle once, and then ask of each blocked span what part of it counts. */
void idle_time_note(IdleTime *idle, const ThreadSpan *span);
void idle_time_settle(IdleTime *idle);
double idle_time_share(const IdleTime *idle, const ThreadSpan *span);
