/* The one place where samples are added up: a measure's cost within a scope, by stack, frame,
 * thread, process, label and time. */
#pragma once

#include "model/trace/scope.h"

enum { TIMELINE_STEPS = 1024 };

/* Zeroed rules are the usual ones. */
typedef struct {
    bool raw;        /* every sample is work, at the place where it was recorded */
    bool unweighted; /* each sample counts as 1 */
    bool (*keeps)(const SampleCursor *sample); /* of a measure of events; NULL keeps all */
    bool by_address;                           /* fills the list of that name */
    bool is_brief; /* quicker: no sums by range or time, or of `outside`, but `is_sampled` */
} ProfileRules;

typedef struct {
    double work, waits;
} WorkAndWaits;

/* How many events an amount is of, and its variance where they are a sample of allocations. */
typedef struct {
    double count, variance;
} LabelTally;

typedef struct {
    StackId stack;
    NameId label; /* 0 for the samples that have none */
    bool is_apart;
    double weight;
    LabelTally tally;
} LabelCost;

/* The samples that have one stack, with the same addresses in it. Those of unknown place have the
 * stack that was recorded. */
typedef struct {
    StackId stack;
    NameId addresses; /* 0 when the input has none */
    NameId label;     /* of one of them */
    WorkAndWaits cost;
    double unplaced; /* of the work: it ran on to this stack from a place that is unknown */
} AddressCost;

typedef struct {
    const Trace *trace;
    const Measure *measure;
    double *work, *waits; /* by stack id */
    bool *is_sampled;     /* by the stack that was recorded, whichever was charged */
    WorkAndWaits *by_thread, *by_process;
    WorkAndWaits *by_range; /* of the scope */
    ARRAY(AddressCost) by_address;
    ARRAY(LabelCost) by_label; /* by stack and label; empty for a measure without labels */
    /* The scope's threads over the whole trace, whatever times the scope keeps. */
    WorkAndWaits *timeline;
    double total_work, total_waits;
    double unplaced, polled; /* work whose place is unknown; and the part that is at GC polls */
    /* The waits that are not known as such, and may be native work; and where most of them are. */
    double outside, at_outside_site;
    MethodId outside_site;
} CostProfile;

/* A NULL scope is all of every process. */
CostProfile cost_profile(const Trace *trace, const Measure *measure, const Scope *scope,
                         ProfileRules rules);
void cost_profile_free(CostProfile *profile);
/* CPU samples hold no waits, so a trace that has those keeps them as a measure of their own. NULL
 * if it has none, or if `key`, which may be NULL, asks for the waits within some other measure. */
const Measure *cost_profile_blocked_measure(const Trace *trace, const char *key);

/* In a total, a sample counts once however often it has the frame. */
typedef struct {
    double self, total;
} FrameCost;

/* The work of each group of frames; the caller frees it. Without `group_by_version`, each code
 * version is a group. */
FrameCost *cost_profile_by_frame(const CostProfile *profile, const uint32_t *group_by_version,
                                 size_t group_count);
FrameCost *cost_profile_by_method(const CostProfile *profile);
/* For each code version: was it on the recorded stack of any sample? The caller frees it. */
bool *cost_profile_seen_frames(const CostProfile *profile);

/* The work at and below some methods. In recursion a sample counts once: for the outermost caller,
 * and the innermost callee. */
typedef struct {
    FrameCost cost;
    double *callers, *callees; /* by method */
    VersionId *innermost;      /* by stack: its innermost frame of those methods, or NO_ID */
} Neighbours;

Neighbours cost_profile_neighbours(const CostProfile *profile, const bool *methods);
void neighbours_free(Neighbours *neighbours);
