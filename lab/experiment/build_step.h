#pragma once

#include "lab/experiment/lab.h"

/* The words, with the value in place of the placeholder. */
Strings build_step_fill_in(Lab *lab, Strings words, const char *placeholder, const char *value);
/* Runs a step of a build on this machine. Returns what went wrong, or NULL. */
const char *build_step_run(Lab *lab, Strings words, Strings environment, const char *folder,
                           const char **log);
