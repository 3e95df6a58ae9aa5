/* Which timers the kernel's sampler uses. A thread's timer is set at each of its turns on a CPU,
 * which in a virtual machine takes microseconds, and can halve a busy service's throughput. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    TIMERS_OF_THREADS,
    TIMERS_OF_CPUS, /* set once for each sample; they take root or CAP_PERFMON */
    TIMERS_SLOW,    /* of threads; seldom the next to expire, and only that one is costly to set */
} Timers;

enum { SLOW_TIMER_INTERVALS = 10 };

typedef struct {
    size_t cpus;
    double turn_cost_ns; /* from timer_choice_turn_cost_ns */
    bool cpu_timers_are_refused, slow_timers_are_refused;
} TimerMachine;

/* Of all the process's threads, over a short time. */
typedef struct {
    double turns, running_ns, elapsed_ns;
} TimerLoad;

/* Measures what it takes here to set and cancel a CPU's next timer, beyond a later one. */
double timer_choice_turn_cost_ns(void);
Timers timer_choice(Timers current, const TimerMachine *machine, TimerLoad load);
