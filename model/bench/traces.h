/* Which trace is the profile of which benchmark, and which part of it was measured. */
#pragma once

#include "model/bench/pool.h"
#include "model/trace/scope.h"

#define MEASURED_INTERVAL "WorkloadActual"
#define HOW_TO_TRACE_BENCHMARKS                                                                    \
    "run BenchmarkDotNet with `--profiler EP --exporters json`, or ETW for EP on Windows, and "    \
    "open its whole artifacts folder"

typedef ARRAY(double) IterationTimes;

bool bench_is_profiled_in(const Input *input);
/* Leaves out the other processes, since an ETW profile has the whole machine. */
void bench_trace_narrow(const Trace *trace, Scope *scope);
/* That process during those iterations. Fails when none of them was sampled. */
bool bench_trace_scope(const Trace *trace, Scope *scope, Error *error);
/* Appends the name of the case: from the trace, or else from the name of its file. */
void bench_trace_name(const Input *input, Text *out);
/* What its process was told of its job: a name, or the settings of one without. May be empty. */
Slice bench_trace_job(const Trace *trace);
/* Appends each iteration's time for one operation, where the marks give it. */
void bench_trace_times(const Trace *trace, IterationTimes *out);

typedef struct {
    const char *hottest; /* the method with most samples; NULL without any */
    double warming;      /* the share in unoptimised or instrumented code that was replaced later */
} MeasuredWork;

MeasuredWork bench_trace_work(const Input *input);
bool bench_trace_is_of_case(const Input *input, const BenchCase *result); /* by name alone */
/* Whether its report has a case of this name for another job too. */
bool bench_runs_several_jobs(BenchRun run);
/* NULL when there is none, or when it cannot be told from another job's. */
const Input *bench_trace_of(const Workspace *workspace, BenchRun run);
