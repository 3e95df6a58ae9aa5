#pragma once

#include "lab/experiment/lab.h"

/* Builds what the plan names, and lists what there is to launch. */
void targets_gather(Lab *lab);
/* Whether --retry was given for this benchmark. */
bool targets_retries(const Lab *lab, const char *name);
