/* Runs a plan, and keeps a results folder up to date. */
#pragma once

#include <stddef.h>

#include "model/core/error.h"

typedef struct {
    const char *plan;   /* its path */
    const char *folder; /* new or empty */
    size_t launches;    /* 0 for the plan's own number */
    /* Told of each step before it starts. May be NULL. */
    void (*announce)(const char *step);
} HarnessRequest;

/* Whether the path is a file that was meant as a plan. */
bool harness_is_plan(const char *path);
/* Failed launches and an interruption are results. False means a bad plan or folder. */
bool harness_run(const HarnessRequest *request, Error *error);
