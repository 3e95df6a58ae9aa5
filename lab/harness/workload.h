/* The contract with a workload: the lines that it prints. clrlens-formats(5) defines them. */
#pragma once

#include "lab/process/child.h"

/* Runs the command and fills in the launch's outcome, problem, output and report. Returns false
 * if we were interrupted, and the launch then says nothing about the workload. */
bool workload_run(ChildRequest request, Arena *arena, HarnessLaunch *launch);
/* The same, and calls `on_done` when the workload says that its trace can end. */
bool workload_run_traced(ChildRequest request, void (*on_done)(void *context), void *context,
                         Arena *arena, HarnessLaunch *launch);
/* The same for a command that owes us no lines. */
bool workload_build(const ChildRequest *request, Arena *arena, HarnessLaunch *launch);
