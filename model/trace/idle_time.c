#include "model/trace/idle_time.h"

#include <math.h>

#include "model/core/number.h"

/* A step holds several samples of a thread. */
enum { MOST_STEPS = 4096, SHORTEST_STEP = 16 * NS_PER_MS, STEPS_OF_A_SAMPLED_WAIT = 4 };
/* A thread with less of all running time only keeps watch, as for a key press or a timer. */
#define WORKERS_SHARE 0.01

/* Idle time goes first to workers that sleep or do I/O, then to awaits, and last to the threads
 * that wait for those. */
typedef enum { RANK_ACTIVE, RANK_CAUSE, RANK_AWAIT, RANK_BYSTANDER, RANK_COUNT } WaitRank;

struct IdleTime {
    const Scope *scope;
    TimeRange window;
    bool counts_all;
    int64_t step;
    size_t step_count;
    double (*steps)[RANK_COUNT]; /* times; once settled, the share that counts */
    double *active;              /* by thread */
    double all_active;
    ARRAY(ThreadSpan) waits;
};

IdleTime *idle_time_new(const Trace *trace, const Scope *scope, bool counts_all)
{
    TimeRange window = scope_watched_window(scope, trace);
    int64_t length = window.to - window.from;
    IdleTime *idle = xmalloc(1, sizeof *idle);
    *idle = (IdleTime){scope, window, counts_all,
                       .step = MAX(length / MOST_STEPS, (int64_t)SHORTEST_STEP)};
    idle->step_count = (size_t)(length / idle->step) + 1;
    idle->steps = xcalloc(idle->step_count, sizeof *idle->steps);
    idle->active = xcalloc(trace->threads.count + 1, sizeof(double));
    return idle;
}

void idle_time_free(IdleTime *idle)
{
    if (!idle)
        return;
    free(idle->steps);
    free(idle->active);
    ARRAY_FREE(idle->waits);
    free(idle);
}

static bool is_worker(const IdleTime *idle, uint32_t thread)
{
    return thread != NO_ID && idle->active[thread] > WORKERS_SHARE * idle->all_active;
}

static WaitRank rank_of(const IdleTime *idle, const ThreadSpan *span)
{
    return span->doing == THREAD_ACTIVE                                     ? RANK_ACTIVE
           : span->doing == THREAD_AWAITS                                   ? RANK_AWAIT
           : span->doing == THREAD_BLOCKED && is_worker(idle, span->thread) ? RANK_CAUSE
                                                                            : RANK_BYSTANDER;
}

static size_t step_at(const IdleTime *idle, int64_t time)
{
    const TimeRange *window = &idle->window;
    return (size_t)((MIN(MAX(time, window->from), window->to) - window->from) / idle->step);
}

/* The part of the span that lies in the step. */
static double part_in(const IdleTime *idle, const ThreadSpan *span, size_t step)
{
    double from = (double)idle->window.from + (double)step * (double)idle->step;
    double overlap =
        fmin((double)span->to, from + (double)idle->step) - fmax((double)span->from, from);
    return span->to > span->from ? fmax(overlap, 0) / ((double)span->to - (double)span->from) : 1;
}

static void spread(IdleTime *idle, const ThreadSpan *span)
{
    WaitRank rank = rank_of(idle, span);
    for (size_t step = step_at(idle, span->from); step <= step_at(idle, span->to); step++)
        idle->steps[step][rank] += span->time * part_in(idle, span, step);
}

void idle_time_note(IdleTime *idle, const ThreadSpan *span)
{
    if (span->doing != THREAD_ACTIVE) {
        ARRAY_PUSH(idle->waits, *span);
        return;
    }
    spread(idle, span);
    if (span->thread != NO_ID) {
        idle->active[span->thread] += span->time;
        idle->all_active += span->time;
    }
}

void idle_time_settle(IdleTime *idle)
{
    for (size_t i = 0; i < idle->waits.count; i++)
        spread(idle, &idle->waits.items[i]);
    ARRAY_FREE(idle->waits);
    /* A sampled wait also stands for the short ones that were missed in the steps before it. */
    double unclaimed = 0;
    for (size_t step = 0; step < idle->step_count; step++) {
        double *times = idle->steps[step];
        int64_t from = idle->window.from + (int64_t)step * idle->step;
        int64_t to = from + MIN(idle->step, idle->window.to - from);
        double left =
            (double)scope_time_between(idle->scope, from, to) - times[RANK_ACTIVE] + unclaimed;
        for (WaitRank rank = RANK_CAUSE; rank < RANK_COUNT; rank++) {
            double granted = fmax(fmin(times[rank], left), 0);
            left -= granted;
            times[rank] = granted > 0 ? granted / times[rank] : 0;
        }
        unclaimed = fmin(fmax(left, 0), STEPS_OF_A_SAMPLED_WAIT * (double)SHORTEST_STEP);
    }
}

double idle_time_share(const IdleTime *idle, const ThreadSpan *span)
{
    if (!idle->counts_all && !is_worker(idle, span->thread))
        return 0;
    double share = 0;
    for (size_t step = step_at(idle, span->from); step <= step_at(idle, span->to); step++)
        share += idle->steps[step][rank_of(idle, span)] * part_in(idle, span, step);
    return share;
}
