#pragma once

#include "lab/experiment/lab.h"

/* Builds what the plan names, and lists what there is to launch. */
void targets_gather(Lab *lab);
/* Whether --retry was given for this benchmark. */
bool targets_retries(const Lab *lab, const char *name);
/* Runs a step of a build on this machine. Returns what went wrong, or NULL. */
const char *targets_run_tool(Lab *lab, Strings words, Strings environment, const char *folder,
                             const char **log);
