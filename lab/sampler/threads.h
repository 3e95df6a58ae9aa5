/* Follows a process's threads through /proc, which stops none of them: how long each ran, waited
 * for a CPU and was blocked, and where it was blocked. The totals are the scheduler's own. The
 * places are sampled, so that a short wait is seen with a chance that matches its length. */
#pragma once

#include "lab/sampler/target.h"

/* Finds the threads that are new. Returns whether there was one. */
bool threads_list(SampledProcess *target);
/* Adds it if it is new, and even if it has gone. */
NEVER_NULL TargetThread *threads_find(SampledProcess *target, pid_t tid);
/* Looks at every thread that has run of late, and at some of the others. Calls `on_running`, which
 * may be NULL, for each that is running or waits for a CPU. False when the process has gone. */
bool threads_look(SampledProcess *target, size_t idle_count,
                  void (*on_running)(void *context, TargetThread *thread), void *context);
bool threads_read_usage(SampledProcess *target, TargetThread *thread, Usage *usage);
int threads_last_cpu(SampledProcess *target, const TargetThread *thread); /* or -1 */
/* How many intervals of its `running` time no sample stands for yet. */
uint64_t threads_due_samples(const TargetThread *thread, uint64_t running);
void threads_close(SampledProcess *target);
