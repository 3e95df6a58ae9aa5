/* The unit of work by which two sides are compared, how many of them each side did, and how long
 * they took. */
#pragma once

#include "model/bench/judge.h"
#include "model/core/side.h"
#include "model/requests/requests.h"
#include "model/trace/platform.h"
#include "model/workspace.h"

typedef enum {
    PER_OPERATION, /* of a benchmark */
    PER_REQUEST,
    PER_INTERVAL,
    PER_RUN,    /* that began and ended in the trace */
    PER_SECOND, /* this and the next are no units of work */
    PER_SAMPLE,
} WorkUnit;

/* Noise is measured between slots: a side's traces, or else the stretches of its only one. */
enum { SLOTS = 16 };

/* One recording, as far as it is compared. */
typedef struct {
    const Input *input;
    int side;
    Scope scope;
    Platform platform;

    /* Set by work_measure. */

    TimeRange window;      /* of the scope, without the rundown */
    double ns_per_weight;  /* of its ranked samples; 0 when they stand for no known time */
    Requests requests;     /* or the occurrences of the interval; otherwise empty */
    double *route_weights; /* give both sides one mix of routes; 0 for a route that is left out */
    int64_t slot_starts[SLOTS];
    size_t first_slot, slot_count;

    uint32_t *candidates; /* by method; set by candidates_list */
} Run;

typedef ARRAY(Run) Runs;

typedef struct {
    size_t runs, slot_count;
    double units, slot_units[SLOTS];
    double time, slot_times[SLOTS]; /* ns that those units took; 0 when it is not measured */
    double count;                   /* of requests or occurrences, none left out */
    double seconds;
    double p50, p99; /* ns; NAN without requests or occurrences */
} SideWork;

typedef struct {
    Runs runs;
    WorkUnit unit;
    const char *interval;
    const BenchJudgement *timing; /* NULL without a benchmark */
    bool overlaps;                /* units run side by side, as requests do */
    bool is_timed;                /* the time of a unit is measured */
    bool is_replicated;           /* on both sides */
    double mix_shift;             /* the largest factor between a route's shares on the two sides */
    const char *lone_route;       /* the busiest that only one side has; or NULL */
    bool serves[SIDE_COUNT];      /* enough requests to count */
    SideWork sides[SIDE_COUNT];
} Work;

/* Takes over the runs and their scopes, and borrows the timing, which may be NULL. A trace that a
 * side has twice counts once. */
Work work_measure(Runs runs, const BenchJudgement *timing);
void work_free(Work *work);

size_t run_slot_at(const Run *run, int64_t time);
/* How much of that time is in the run's scope. */
int64_t run_time_in_scope(const Run *run, int64_t from, int64_t to);

static inline double run_request_weight(const Run *run, const Request *request)
{
    return run->route_weights[request->route];
}

static inline bool work_has_unit(const Work *work)
{
    return work->unit < PER_SECOND;
}
