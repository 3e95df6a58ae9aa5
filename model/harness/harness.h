/* A harness plan, and the raw facts of running it. Times are nanoseconds; unknown is NaN. */
#pragma once

#include "model/core/arena.h"
#include "model/core/array.h"
#include "model/trace/code.h"

enum { HARNESS_PLAN_VERSION = 1, HARNESS_RESULTS_VERSION = 1, HARNESS_MOST_LAUNCHES = 1000 };
#define HARNESS_PLAN_KEY "harness_plan"
#define HARNESS_RESULTS_KEY "harness_results"

typedef enum {
    MODE_INTERPRETER,
    MODE_R2R,
    MODE_LAZY_R2R,
    MODE_JIT,
    MODE_TIERED,
    MODE_NO_PGO,
    MODE_AOT,
    MODE_CUSTOM
} ModeKind;

typedef enum { TRACING_VARIABLES, TRACING_FILE, TRACING_LISTEN, TRACING_NONE } Tracing;

typedef struct {
    const char *name;
    ModeKind kind;
    Strings command, build; /* the build may be empty */
    const char *page;       /* if set, the command is the browser that opens it */
    bool own_build;         /* otherwise it shares the plan's */
    Strings environment;    /* NAME=VALUE; the last of a name counts */
    const char *profile;    /* these two may be NULL */
    const char *platform;
    Tracing tracing;
    const char *listen;    /* the address, with TRACING_LISTEN */
    uint16_t shows, lacks; /* a bit for each CodeKind that its trace must have, or must not */
    bool optional;         /* the correctness gate does without it where it is unavailable */
} HarnessMode;

typedef struct {
    const char *name;
    const HarnessMode *modes;
    size_t mode_count;
    const HarnessMode *baseline, *candidate;
    Strings hot_path;
    const char *interval, *providers; /* may be NULL */
    size_t launches;
    double timeout, build_timeout, threshold, min_coverage;
} HarnessPlan;

typedef enum { LAUNCH_BUILD, LAUNCH_TRACED, LAUNCH_TIMED } LaunchPurpose;

typedef enum {
    LAUNCH_OK,
    LAUNCH_FAILED,
    LAUNCH_HUNG,
    LAUNCH_UNAVAILABLE, /* the workload said so itself */
} LaunchOutcome;

/* What a workload printed. */
typedef struct {
    double startup;
    Strings results;
    const double *iterations; /* the time of one operation, in run order */
    size_t iteration_count;
} WorkloadReport;

typedef struct {
    const HarnessMode *mode;
    LaunchPurpose purpose;
    LaunchOutcome outcome;
    const char *problem; /* why it is not ok, or why it left no trace; or NULL */
    const char *output;  /* the end of what else it printed, when it is not ok; or NULL */
    WorkloadReport report;
    const char *trace; /* a file name in the results folder, or NULL */
    double trace_bytes;
    const char *build_sha256; /* of what a build made, in a plan with a profile; or NULL */
    /* Of the methods that its profile has data for, those in images that say what they were
     * compiled with; and how many of them were compiled with data. */
    size_t profiled_methods, compiled_with_profile;
} HarnessLaunch;

typedef struct {
    Arena arena;
    HarnessPlan plan;
    ARRAY(HarnessLaunch) launches; /* in run order */
    bool finished;
} HarnessResults;

void harness_results_free(HarnessResults *results); /* accepts NULL */

/* The words of the stored formats, by enum value. Each list ends with NULL. */
extern const char *const mode_kind_names[], *const tracing_names[];
extern const char *const launch_purpose_names[], *const launch_outcome_names[];

const char *launch_noun(const HarnessLaunch *launch); /* such as "build" or "timed launch" */
bool harness_words_mention(Strings words, const char *placeholder);
/* The variables that put a stock runtime into the mode. */
Strings mode_kind_environment(ModeKind kind);
