/* What is doubtful about an input, and what to record instead. */
#pragma once

#include "model/workspace.h"

#define BROWSER_CLOCK_ADVICE                                                                       \
    "a browser drops the last events of a trace unless you first run the line that "               \
    "docs/capture.md gives under \"A browser app\""

#define COVERAGE_PROVIDER "Microsoft-Windows-DotNETRuntime:0x3000020018:5"
#define RECORD_FROM_STARTUP "record from startup with " COVERAGE_PROVIDER

typedef struct {
    double total;               /* weight */
    double unresolved;          /* the innermost frame has no name */
    double unresolved_in_waits; /* of those, the ones that count as waits */
    double stackless, lost;
    double apart, unplaced;           /* see Placement */
    double cut;                       /* the outer frames are missing */
    size_t running, external, errors; /* samples by state */
} SampleQuality;

SampleQuality trust_sample_quality(const Trace *trace);
const char *trust_sampler_advice(const Trace *trace); /* how to record one with samples */
/* What to say of a trace that names no managed method. */
const char *trust_methods_advice(const Trace *trace);
static inline bool trust_is_mostly_unplaced(double unplaced, double work)
{
    return unplaced > 0 && 2 * unplaced >= work;
}
/* Why the runtime's sampler leaves the running method unknown, and what to do. */
const char *trust_unplaced_cause(const Trace *trace, Arena *arena);
/* How to get samples that are not bound to safe points, where this trace was made. */
const char *trust_exact_sampler_advice(const Trace *trace);
/* The tool that records CPU samples and the runtime's events there. */
const char *trust_recorder(const Trace *trace);
/* Why frames have no name, and what to do about it. */
const char *trust_unresolved_cause(const Trace *trace);
/* Why the trace's self shares prove nothing, and what to do; NULL when they can be judged. */
const char *trust_self_doubt(const Trace *trace, const Measure *measure);
/* Why a gate on single events cannot pass, and what to do; NULL when none is missing. */
const char *trust_gap_doubt(const Input *input);
/* For buffers that ETW dropped, of which nothing says how many samples they held. */
void trust_note_lost_buffers(Input *input, const char *id, uint64_t buffers);
/* Places the samples, and adds our doubts to the input's notes. Call it once, when the input is
 * loaded. */
void trust_assess(Input *input);
