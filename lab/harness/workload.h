/* The contract with a workload: the lines that it prints. clrlens-formats(5) defines them. */
#pragma once

#include "lab/browser/browser.h"
#include "lab/harness/tracing.h"

typedef struct {
    ChildRequest command;
    BrowserPage page; /* if it has a path, the command is the browser that opens it */
    Tracer *tracer;   /* is stopped when the workload says that it is done; may be NULL */
} Workload;

/* Runs it, and fills in the launch's outcome, problem, output and report. Returns false if we were
 * interrupted, and the launch then says nothing about the workload. */
bool workload_launch(Workload workload, Arena *arena, HarnessLaunch *launch);
/* The same for an untraced command. */
bool workload_run(ChildRequest request, Arena *arena, HarnessLaunch *launch);
/* The same for a command that owes us no lines. */
bool workload_build(const ChildRequest *request, Arena *arena, HarnessLaunch *launch);
