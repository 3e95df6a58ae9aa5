/* When each thread ran, waited for a CPU and was blocked, by the scheduler's own count. */
#pragma once

#include <stdint.h>

#include "model/core/array.h"

/* In ns. What a hypervisor takes from a running thread counts as blocked. */
typedef struct {
    int64_t running, runnable, blocked;
} ThreadTimes;

/* The totals at a time. They are read about every 10 ms while the thread is active. */
typedef struct {
    int64_t time, running, runnable;
} ThreadReading;

/* Empty when the trace does not have them. */
typedef ARRAY(ThreadReading) ThreadReadings;

/* For loaders, in time order: what the thread did in the `elapsed` ns up to `time`. */
void thread_times_add(ThreadReadings *readings, int64_t time, int64_t elapsed, int64_t running,
                      int64_t runnable);
void thread_times_seal(ThreadReadings *readings); /* after the last, and before any question */

/* Between two readings, times are taken to be spread evenly. What lies outside the thread's life
 * counts as nothing. */
ThreadTimes thread_times_between(const ThreadReadings *readings, int64_t from, int64_t to);
/* How long the thread waited for a CPU in order to run for `ns` at that time. */
double thread_times_queueing(const ThreadReadings *readings, int64_t time, double ns);
