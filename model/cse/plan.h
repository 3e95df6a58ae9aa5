/* What `clrlens experiment` is to run. Times are nanoseconds; absent text is NULL. */
#pragma once

#include "model/cse/cse.h"
#include "model/harness/harness.h"

#define CSE_PLAN_KEY "experiment_plan"
enum { CSE_PLAN_VERSION = 1, CSE_LEAST_BUDGET = 2, CSE_MOST_BUDGET = 4096 };

typedef struct {
    const char *name;
    Strings environment;
    bool only_code; /* it acts through the method's code alone, so equal code is a duplicate */
} KnobSet;

/* Somewhere to measure. */
typedef struct {
    const char *name;
    Strings prefix; /* empty for this machine */
    size_t slots;
    const char *program, *folder; /* clrlens and the plan's folder, as they are there */
} CseRunner;

typedef struct {
    const char *name;
    Strings command, build, environment, inputs;
    const char *project, *filter, *framework; /* of BenchmarkDotNet, in place of a command */
    Strings arguments;
    const char *method, *interval, *providers, *collection;
    double min_share;
} PlannedBenchmark;

typedef struct {
    const char *name;
    CseWay way;
    const KnobSet *knobs;
    size_t knob_count;
    const char *core_root, *jit, *superpmi;
    double screen; /* how much worse than the default's a PerfScore may be; NaN for any */

    size_t budget, launches, confirm_launches;
    double noise, threshold, timeout, build_timeout;
    const CseRunner *runners;
    size_t runner_count;
    const PlannedBenchmark *benchmarks;
    size_t benchmark_count;
} CsePlan;
