/* Adds the samples and events of one run to a table of costs. */
#pragma once

#include "model/explain/cost_table.h"
#include "model/explain/stack_kinds.h"
#include "model/requests/owners.h"
#include "model/runtime/topics.h"
#include "model/trace/idle_time.h"

typedef struct {
    TimeRanges explained; /* by a contention, a wait or a compilation; in order and apart */
    int64_t last_sample;
    StackId stay_stack;
    uint32_t stay_request;
    double stay;
} ThreadCosts;

typedef struct {
    CostTable *table;
    const Work *work;
    const Run *run;
    const Trace *trace;
    unsigned recorded; /* a bit for each topic that no run is known to lack */
    Owners owners;
    StackKind *kinds;
    ThreadCosts *threads;
    double *unseen;    /* by request */
    IdleTime *idle;    /* NULL when units overlap */
    bool is_surveying; /* the first pass only fills `idle` */
    Map by_key;
} Collector;

/* One sample, event or pause. */
typedef struct {
    Spent spent;
    StackId stack;
    NameId label;
    uint32_t thread, request; /* each may be NO_ID */
    int64_t from, to;
    double amount;
    double lump; /* the amount that comes and goes with it by chance */
} Piece;

bool collector_is_recorded(const Collector *collector, Topic topic);
void collector_add_cost(Collector *collector, const Piece *piece, double weight);
/* The same, as far as that time held the work up. It is then no longer unseen. */
void collector_add_time(Collector *collector, Piece piece);
/* NO_ID for none, and when units do not overlap. */
uint32_t collector_request_of(const Collector *collector, const Measure *measure,
                              const SampleCursor *sample);
NameId collector_route_of(const Collector *collector, uint32_t request); /* 0 for NO_ID */
