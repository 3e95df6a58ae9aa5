/* One kind of cost that a trace records, such as CPU time or page faults. A trace's measures share
 * its threads and stacks. */
#pragma once

#include "model/core/number.h"
#include "model/trace/samples.h"

typedef enum {
    UNIT_SAMPLE,
    UNIT_MS,
    UNIT_CYCLE,
    UNIT_EVENT,
    UNIT_PERCENT,
    UNIT_BYTE,
    UNIT_EXCEPTION,
    UNIT_UNKNOWN,
} Unit;

typedef enum {
    MEASURE_UNSTATED,    /* samples that are not known to be of time */
    MEASURE_CPU,         /* its sampler interrupts running threads only */
    MEASURE_THREAD_TIME, /* its sampler stops every managed thread, blocked or not */
    MEASURE_BLOCKED,     /* where threads were off a CPU by their own doing, idle ones too */
    MEASURE_COUNTER,     /* events of a hardware or kernel counter */
    /* The rest are of the runtime's events. Each comment gives a sample's label, then its detail.
     */
    MEASURE_ALLOC, /* the type; the object's size, or for a tick its TickHeap */
    MEASURE_LOCK,  /* the lock; the thread that held it, or NO_ID */
    MEASURE_WAIT,  /* the kind of wait; whether it blocks a thread of the pool */
    MEASURE_THROW, /* the type; a hash of the message */
    MEASURE_JIT,   /* the compiled method; whether that was in the background */
    MEASURE_KIND_COUNT
} MeasureKind;

/* No object is as small as these. */
typedef enum { TICK_OF_SMALL_OBJECTS, TICK_OF_LARGE_OBJECTS } TickHeap;

typedef struct {
    MeasureKind kind;
    Unit unit;                /* of a weight */
    const char *event;        /* what its samples count, when that is known and not time; or NULL */
    Samples samples;          /* every sample's stack has at least one frame, if only a marker */
    int64_t interval;         /* between samples; 0 when unknown */
    double skipped_intervals; /* in the weights of samples that were taken less often */
    bool aggregated;          /* a record sums several samples */
    bool is_ranked_too;       /* a counter whose samples are also the trace's ranked ones */
    const char *doubt;        /* why its self shares prove nothing, and what to do; or NULL */
} Measure;

const char *unit_name(Unit unit); /* in the singular */
/* "12 samples", "3.5 ms" */
const char *unit_describe(Unit unit, double amount, Arena *arena);

Unit measure_kind_unit(MeasureKind kind);        /* unless a loader knows better */
const char *measure_key(const Measure *measure); /* for --measure */
/* These two are NULL when the input does not say what it measured. */
const char *measure_title(const Measure *measure); /* "CPU time" */
const char *measure_json_name(const Measure *measure);
const char *measure_label_title(const Measure *measure);   /* "Type"; NULL without labels */
Shown measure_show(const Measure *measure, double amount); /* 1,979; 3.5 MB; 12 ms */
/* False when one is known to measure something else than the other. */
bool measures_are_alike(const Measure *a, const Measure *b);

/* For samples that were added with their periods as weights. Where all are alike they count as 1,
 * and it returns false. Otherwise they keep their periods, which are in `unit`. */
bool measure_settle_periods(Measure *measure, Unit unit);
double measure_total(const Measure *measure);
/* How many samples were taken: one record of an export can stand for many. NAN when an export
 * gives only weights. */
double measure_sample_count(const Measure *measure);

/* Whether its samples may include blocked threads, and stops at GC polls. */
static inline bool measure_counts_waits(const Measure *measure)
{
    return measure->kind == MEASURE_THREAD_TIME ||
           (measure->kind == MEASURE_UNSTATED && !measure->event);
}

static inline bool measure_is_of_events(const Measure *measure)
{
    return measure->kind >= MEASURE_ALLOC;
}

/* Whether a sample starts at its time, and lasts for its weight. */
static inline bool measure_is_of_spans(const Measure *measure)
{
    return measure_is_of_events(measure) && measure->unit == UNIT_MS;
}
