/* The part of a trace that a question is about. */
#pragma once

#include "model/trace/intervals.h"

/* Names may be NULL. No process means the trace's focus, and "*" means all; open times are
 * TIME_UNKNOWN and TIME_NEVER. */
typedef struct ScopeRequest {
    const char *process, *thread, *interval;
    int64_t from, to;
} ScopeRequest;

#define WHOLE_TRACE ((ScopeRequest){.from = TIME_UNKNOWN, .to = TIME_NEVER})

typedef struct {
    bool *processes, *threads; /* by index */
    TimeRanges ranges;         /* in order and apart; at least one */
    NameId interval;           /* that gave the ranges, or 0 */
    Text doubt;                /* what was wrong with the interval's marks, if anything */
    bool broken;               /* some of those marks could not be paired */
} Scope;

/* Fails, with the choices, when a name matches nothing or the times hold none of the trace. */
bool scope_resolve(Scope *scope, const Trace *trace, const ScopeRequest *request, Error *error);
void scope_free(Scope *scope);
uint32_t scope_sole_process(const Scope *scope, const Trace *trace); /* NO_ID when it has several */
/* Which runtime events the processes in scope have. */
RuntimeEvidence scope_evidence(const Scope *scope, const Trace *trace);
/* Whether it has the start and the end of its process, and all between. */
bool scope_is_whole_run(const Scope *scope, const Trace *trace);
/* The scope's window, as far as the program was watched in it: without the rundown. */
TimeRange scope_watched_window(const Scope *scope, const Trace *trace);
int64_t scope_time_between(const Scope *scope, int64_t from, int64_t to);
/* All 0 for a thread outside the scope. */
ThreadTimes scope_thread_times(const Scope *scope, const Trace *trace, uint32_t thread);
/* `first`, with what it leaves open taken from `second`. */
ScopeRequest scope_request_merge(ScopeRequest first, const ScopeRequest *second);

/* Whether it says in full which times it means. */
static inline bool scope_request_is_timed(const ScopeRequest *request)
{
    return request->interval || (request->from != TIME_UNKNOWN && request->to != TIME_NEVER);
}

/* From the first range's start to the last one's end. */
static inline TimeRange scope_window(const Scope *scope)
{
    return (TimeRange){scope->ranges.items[0].from, ARRAY_LAST(scope->ranges).to};
}

/* The index of the range that holds the time, or NO_ID. */
static inline uint32_t scope_range_at(const Scope *scope, int64_t time)
{
    const TimeRange *range = scope->ranges.items;
    for (size_t count = scope->ranges.count; count > 1; count -= count / 2)
        range += range[count / 2].from <= time ? count / 2 : 0;
    return time >= range->from && time <= range->to ? (uint32_t)(range - scope->ranges.items)
                                                    : NO_ID;
}

static inline bool scope_has_time(const Scope *scope, int64_t time)
{
    return scope_range_at(scope, time) != NO_ID;
}

static inline bool scope_has_sample(const Scope *scope, const SampleCursor *sample)
{
    return scope->threads[sample->thread] && scope_has_time(scope, sample->time);
}
