/* Samples with perf_event_open: the kernel copies a thread's registers and stack for each interval
 * of CPU time that it uses, and the thread does not stop. */
#pragma once

#include "lab/sampler/target.h"
#include "model/core/error.h"

typedef struct KernelSampler KernelSampler;

/* NULL when the kernel refuses. The error then says why, and what would allow it. */
KernelSampler *kernel_sampler_open(SampledProcess *target, Error *error);
/* Until the process has gone, or `stop` can be read. */
void kernel_sampler_run(KernelSampler *sampler, int stop);
void kernel_sampler_close(KernelSampler *sampler);
