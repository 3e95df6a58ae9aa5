/* Whether a method's profile still fits the IL that will be compiled. */
#pragma once

#include "model/pgo/flow.h"

typedef enum { FIT_UNKNOWN, FIT_FRESH, FIT_STALE, FIT_MISSING } Fit;

typedef enum {
    CAUSE_NO_ASSEMBLY,
    CAUSE_UNREADABLE,
    CAUSE_SEVERAL_BUILDS,
    CAUSE_SAME_HASH,
    CAUSE_SAME_IL,
    CAUSE_SAME_BUILD,
    CAUSE_OFFSETS_FIT, /* and nothing more can be checked */
    CAUSE_NO_DATA,
    CAUSE_OTHER_HASH,
    CAUSE_COUNTERS_MOVED,
    CAUSE_SITES_MOVED, /* the JIT still takes the counters */
    CAUSE_SITES_LOST,  /* and the method has no counters */
    CAUSE_IL_CHANGED,  /* the offsets fit, so the JIT takes all of it */
    CAUSE_NO_TYPE,
    CAUSE_NO_METHOD,
    CAUSE_NO_BODY,
} FitCause;

typedef struct {
    FitCause cause;
    int32_t offset;  /* the first that does not fit */
    MethodIl il;     /* its code is NULL when none was found */
    NameId assembly; /* 0 when unknown */
} MethodFit;

/* Start it with the sets, of which `old` may be NULL, and the rest zeroed. */
typedef struct {
    AssemblySet *current, *old;
    FlowGraph graph;
    MethodIls candidates;
} Fitter;

/* Of the methods that have data. */
typedef struct {
    size_t methods, fresh, stale, missing, unknown;
    size_t silent;                  /* stale, but not rejected */
    size_t unchecked;               /* fresh by its offsets alone */
    size_t in_several_builds;       /* of the unknown */
    double counts, rejected_counts; /* of the methods that were judged */
} FitTotals;

MethodFit fit_judge(Fitter *fitter, const Profile *profile, const ProfileMethod *method);
void fitter_free(Fitter *fitter);
void fit_add_to_totals(FitTotals *totals, const Profile *profile, const ProfileMethod *method,
                       FitCause cause);
/* The base of every share: an unknown method is neither accepted nor rejected. */
size_t fit_judged(const FitTotals *totals);
size_t fit_rejected(const FitTotals *totals);
bool fit_is_lower_bound(const FitTotals *totals);

Fit fit_of(FitCause cause);
bool fit_is_silent(FitCause cause);
const char *fit_name(Fit fit);
const char *fit_reason(FitCause cause);
