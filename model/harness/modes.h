/* What the launches and the trace of one mode show, and whether the mode took effect. */
#pragma once

#include "model/bench/judge.h"
#include "model/coverage/coverage.h"
#include "model/harness/harness.h"

typedef enum {
    EFFECT_CONFIRMED,
    EFFECT_UNCHECKED,   /* a mode of the plan's own that says nothing a trace could confirm */
    EFFECT_UNCONFIRMED, /* there is no trace, or it cannot tell */
    EFFECT_IGNORED, /* the trace shows something else, or its profile left the build as it was */
    EFFECT_UNAVAILABLE,
    EFFECT_FAILED, /* the build failed, or every launch did */
} EffectKind;

typedef struct {
    EffectKind kind;
    const char *reason;
    bool lacks_trace_end; /* it is unconfirmed only because its traced launch ended badly */
} Effect;

typedef struct {
    const HarnessMode *mode;
    Effect effect;
    const Input *trace; /* NULL without one */
    const char *why_no_trace;
    CoverageTotals totals;        /* of the whole trace */
    bool knows_r2r;               /* as coverage_can_show_r2r */
    const HarnessLaunch *traced;  /* NULL without one */
    const HarnessLaunch *failure; /* the first, or NULL */
    /* The first failure that leaves results or times unknown, or NULL. */
    const HarnessLaunch *costly_failure;
    size_t failures;
    BenchLaunches timed;
    size_t warming_launches; /* those that were still getting faster */
    double time, startup;    /* medians over the timed launches; time is of their lower quartiles */
    double overhead;         /* how much longer an operation took when traced, as a fraction */
} ModeFigures;

/* `trace` is the loaded trace of the mode's traced launch, or NULL. */
ModeFigures mode_figures(const HarnessResults *results, const HarnessMode *mode, const Input *trace,
                         Arena *arena);
/* The loaded input that a launch of these results left as its trace, or NULL. */
const Input *mode_trace(const Workspace *workspace, const Input *results, const HarnessMode *mode);
/* `interval` may be NULL for the whole trace; one with faulty marks fails. Free the coverage after
 * success. */
bool mode_coverage(const HarnessMode *mode, const Input *trace, const char *interval,
                   Coverage *coverage, CoverageTotals *totals, Error *error);

/* Whether its launches can be taken as launches of this mode. */
static inline bool effect_counts(Effect effect)
{
    return effect.kind <= EFFECT_UNCHECKED;
}

const char *effect_name(EffectKind kind); /* as in JSON */
