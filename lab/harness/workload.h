/* The contract with a workload: the lines that it prints. docs/harness.md describes them. */
#pragma once

#include "lab/harness/child.h"

/* Runs the command and fills in the launch's outcome, problem, output and report. Returns false
 * if we were interrupted, and the launch then says nothing about the workload. */
bool workload_run(ChildRequest request, Arena *arena, HarnessLaunch *launch);
/* The same for a command that owes us no lines. */
bool workload_build(const ChildRequest *request, Arena *arena, HarnessLaunch *launch);
