/* Does one job on the machine that it runs on. It knows nothing of the search. */
#pragma once

#include "lab/experiment/job.h"

/* Writes the reply. False if it was interrupted, or its reader went away. */
bool worker_run(const Job *job, FILE *out);
