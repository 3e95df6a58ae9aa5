#include "lab/sampler/timer_choice.h"

#include <math.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "model/core/clock.h"

/* Each kind is left only well below where it is taken up, so that the choice does not flicker. */
enum { MANY_TURNS = 2000, FEW_TURNS = 500 }; /* a second, for each CPU */
#define HARMFUL_SHARE 0.10                   /* of the process's CPU time */
#define HARMLESS_SHARE 0.04

/* The least of several tries, since any may be interrupted. */
static double time_to_set_and_cancel(int timer, struct timespec delay)
{
    enum { TRIES = 8, CALLS = 8 };
    double least = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        uint64_t started = clock_ns();
        for (int call = 0; call < CALLS; call++) {
            timerfd_settime(timer, 0, &(struct itimerspec){.it_value = delay}, NULL);
            timerfd_settime(timer, 0, &(struct itimerspec){0}, NULL);
        }
        least = fmin(least, (double)(clock_ns() - started) / CALLS);
    }
    return least;
}

double timer_choice_turn_cost_ns(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (timer < 0)
        return 0;
    double cost = time_to_set_and_cancel(timer, (struct timespec){.tv_nsec = 100000}) -
                  time_to_set_and_cancel(timer, (struct timespec){.tv_sec = 10});
    close(timer);
    return fmax(cost, 0);
}

Timers timer_choice(Timers current, const TimerMachine *machine, TimerLoad load)
{
    double rate = load.turns * 1e9 / (load.elapsed_ns * (double)machine->cpus);
    /* A process that is mostly idle has time to spare, and no samples to spare. */
    double share = load.turns * machine->turn_cost_ns / fmax(load.running_ns, load.elapsed_ns);
    bool is_usual = current == TIMERS_OF_THREADS;
    bool is_costly = share > (is_usual ? HARMFUL_SHARE : HARMLESS_SHARE);
    if (!machine->cpu_timers_are_refused)
        return is_costly || rate > (is_usual ? MANY_TURNS : FEW_TURNS) ? TIMERS_OF_CPUS
                                                                       : TIMERS_OF_THREADS;
    return is_costly && !machine->slow_timers_are_refused ? TIMERS_SLOW : TIMERS_OF_THREADS;
}
