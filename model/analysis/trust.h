/* What is doubtful about an input, and what to record instead. */
#pragma once

#include "model/workspace.h"

#define COVERAGE_PROVIDER "Microsoft-Windows-DotNETRuntime:0x3000020018:5"
#define RECORD_FROM_STARTUP "record from startup with " COVERAGE_PROVIDER

typedef struct {
    double total;      /* weight */
    double unresolved; /* the innermost frame has no name */
    double stackless;
    double cut;                       /* the outer frames are missing */
    size_t running, external, errors; /* samples by state */
} SampleQuality;

SampleQuality sample_quality(const Trace *trace);
const char *trust_sampler_advice(const Trace *trace); /* how to record one with samples */
/* Why frames have no name, and what to do about it. */
const char *trust_unresolved_cause(const Trace *trace);
/* Adds our doubts to the input's notes. Call it once, when the input is loaded. */
void trust_assess(Input *input);
