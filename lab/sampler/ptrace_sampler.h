/* Samples with ptrace. A running thread is attached, stopped, unwound and detached, in some tens of
 * microseconds. Between samples nothing is attached, so signals and debuggers work as ever.
 * A thread stops on its way out of the kernel, so its time there goes to the system call. */
#pragma once

#include "lab/sampler/target.h"
#include "model/core/error.h"

/* On failure, the error says what would allow it. */
bool ptrace_sampler_may_attach(SampledProcess *target, Error *error);
/* Until the process has gone, or `stop` can be read. The calling thread must end soon after, which
 * lets go of any thread that is yet to stop. */
void ptrace_sampler_run(SampledProcess *target, int stop);
