/* What each counter means, and the ratios that follow. Nothing is derived from a counter that was
 * not recorded, or from two that watched different things. */
#pragma once

#include "model/hardware/sums.h"

typedef enum {
    ROLE_CYCLES,
    ROLE_INSTRUCTIONS,
    ROLE_BRANCHES,
    ROLE_BRANCH_MISSES,
    ROLE_CACHE_REFERENCES,
    ROLE_CACHE_MISSES,
    ROLE_L1D_LOADS,
    ROLE_L1D_MISSES,
    ROLE_L1I_MISSES,
    ROLE_DTLB_MISSES,
    ROLE_ITLB_MISSES,
    ROLE_SLOTS, /* this and the next four count issue slots */
    ROLE_RETIRING,
    ROLE_BAD_SPECULATION,
    ROLE_FRONTEND_BOUND,
    ROLE_BACKEND_BOUND,
    ROLE_UOPS_ISSUED, /* from this and the next three, a core that is four slots wide gives the same
                       */
    ROLE_UOPS_RETIRED,
    ROLE_UOPS_NOT_DELIVERED,
    ROLE_RECOVERY_CYCLES,
    ROLE_NONE
} CounterRole;

typedef enum {
    METRIC_IPC,
    METRIC_CACHE_MISS_RATE,
    METRIC_BRANCH_MISS_RATE,
    METRIC_L1D_MISS_RATE,
    METRIC_CACHE_MPKI,
    METRIC_BRANCH_MPKI,
    METRIC_L1D_MPKI,
    METRIC_L1I_MPKI,
    METRIC_DTLB_MPKI,
    METRIC_ITLB_MPKI,
    METRIC_RETIRING,
    METRIC_BAD_SPECULATION,
    METRIC_FRONTEND_BOUND,
    METRIC_BACKEND_BOUND,
    METRIC_COUNT
} Metric;

/* A ratio over fewer samples than this says more about chance than about the code. */
enum { FEWEST_SAMPLES_FOR_RATIO = 10 };

/* The counters that watched the same thing: one kind of core, at the same privilege levels. */
typedef struct {
    Slice unit;
    unsigned levels;
    uint32_t counters[ROLE_NONE]; /* NO_ID when absent */
} CounterGroup;

typedef ARRAY(CounterGroup) CounterPlan;

const char *counter_role_key(CounterRole role); /* branch_misses */
CounterRole counter_role_of_key(const char *key);

CounterPlan counter_plan_of(const Trace *trace);
/* For a counter whose name does not tell its role. */
void counter_plan_assign(CounterPlan *plan, const Trace *trace, uint32_t counter, CounterRole role);
CounterRole counter_plan_role(const CounterPlan *plan, uint32_t counter);
void counter_plan_free(CounterPlan *plan);

/* `sums` is one row. The events are NAN when the role is absent. */
CounterSum counter_plan_total(const CounterPlan *plan, CounterRole role, const CounterSum *sums);

/* Of one counter, by its recorded name or its role. Its events are NAN when it is absent. */
CounterSum counter_total(const Trace *trace, const Scope *scope, const char *name);

typedef enum {
    READING_KNOWN,
    READING_ABSENT,       /* a counter that it needs was not recorded */
    READING_TOO_FEW,      /* samples, or events to divide by */
    READING_INCONSISTENT, /* a share came out below 0 or above 1 */
} ReadingState;

typedef struct {
    double value; /* NAN unless known */
    ReadingState state;
} MetricReading;

MetricReading metric_read(const CounterPlan *plan, Metric metric, const CounterSum *sums);
/* Appends the roles that the metric needs and the row lacks, with "and" between. */
void metric_describe_lack(const CounterPlan *plan, Metric metric, const CounterSum *sums,
                          Text *out);
/* The largest Top-Down category; METRIC_COUNT unless all four are known. */
Metric metric_largest_category(const CounterPlan *plan, const CounterSum *sums);
