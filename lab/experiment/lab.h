/* What the parts of a run share. */
#pragma once

#include "lab/experiment/dispatch.h"
#include "lab/experiment/run.h"
#include "lab/experiment/store.h"

/* Something to launch: a benchmark of the plan, or one case of a BenchmarkDotNet project. */
typedef struct {
    const PlannedBenchmark *planned;
    const char *name;
    Strings command, environment;
    const char *folder;    /* to run it in */
    const char *problem;   /* why it cannot be run, or NULL */
    const char *build_log; /* these three are texts to keep with it, or NULL */
    const char *bdn_log, *bdn_report;
    CseBenchmark *benchmark;
    size_t restarts;
} Target;

typedef ARRAY(Target) Targets;

typedef struct {
    const ExperimentRequest *request;
    CsePlan plan;
    const char *plan_folder;
    Arena arena;
    Store store;
    Dispatcher dispatcher;
    Targets targets;
    Text progress;           /* the step and the time left, */
    size_t progress_records; /* as of so many records */
    bool stopped;            /* it was asked to */
    bool failed;             /* with the error set */
    Error *error;
} Lab;

/* Takes in what was asked from outside. False once the run is to end. */
bool lab_goes_on(Lab *lab);
/* Says what the run does outside the experiments; "" for nothing. */
PRINTF_LIKE(2, 3) void lab_announce(Lab *lab, const char *format, ...);
/* Ends the benchmark with an error.txt, whose first line is the reason. `log` may be NULL. */
PRINTF_LIKE(4, 5)
void lab_give_up(Lab *lab, const Target *target, const char *log, const char *format, ...);
/* The runner failed, and not the benchmark. */
void lab_blame(Lab *lab, Slot *slot, const char *failure);
/* Adds what in the plan decides how many launches are made, and how they are judged. */
void lab_record_add_rules(const Lab *lab, cJSON *record);
/* Sets the benchmark's earlier results aside, and starts it afresh. */
void lab_begin(Lab *lab, Target *target);
/* A hash of what in the plan can change the target's results. */
NEVER_NULL const char *lab_settings(Lab *lab, const Target *target);

/* A path of the plan, for a worker to complete. */
NEVER_NULL const char *lab_plan_path(const char *path, Arena *arena);
/* A job that launches the target once, as it is. */
Job lab_job(Lab *lab, const Target *target, JobKind kind, Arena *arena);
bool lab_start(Lab *lab, Slot *slot, Job job);
/* Runs a job to its end on the runner, or on any if that is NULL, with no other job under way.
 * False if the run is to end, or that runner was given up. */
bool lab_await(Lab *lab, const CseRunner *runner, Job job, Reply *reply, Arena *arena);
/* NULL when the benchmark has not been run there. */
const CseHost *lab_host(const CseBenchmark *benchmark, const char *name);
void lab_add_host(Lab *lab, const Target *target, const Reply *reply);
/* Keeps the output of the launches as NAME.log. */
void lab_keep_logs(Lab *lab, const Target *target, const char *name, const Reply *reply);
