/* Runs a plan's searches into a results folder, from wherever an earlier run left off. */
#pragma once

#include "model/core/error.h"

typedef struct {
    const char *plan; /* NULL for the plan that the folder was last run with */
    const char *folder;
    size_t budget;          /* 0 for the plan's, or without a plan, the last run's */
    bool retry;             /* what failed or was skipped, */
    const char *retry_only; /* among the benchmarks that match this, if it is not NULL */
    void (*announce)(const char *progress); /* often, with the time left and the current step */
    void (*warn)(const char *text);
    /* Called once the plan is read and the folder is ours, with the path for a log; may be NULL. */
    void (*started)(const char *log_path);
} ExperimentRequest;

/* A benchmark that fails is no failure of the run: the folder tells of it. */
bool experiment_run(const ExperimentRequest *request, bool *was_stopped, Error *error);
