#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity */
#include "model/core/threads.h"

#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "model/core/array.h"
#include "model/core/number.h"

static bool uses_one;

void threads_use_one(void)
{
    uses_one = true;
}

size_t threads_usable(void)
{
    if (uses_one)
        return 1;
    const char *setting = getenv("CLRLENS_THREADS");
    uint64_t count = 0;
    cpu_set_t allowed;
    if (setting && parse_whole(setting, &count) && count)
        return (size_t)count;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

bool threads_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    /* Each arena of the C library takes 64 MiB of addresses, which `ulimit -v` counts. */
    mallopt(M_ARENA_MAX, 4);
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    bool started = pthread_create(thread, NULL, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return started;
}

void threads_run(void *(*run)(void *context), void *context)
{
    pthread_t helpers[7];
    size_t wanted = MIN(threads_usable() - 1, COUNT_OF(helpers));
    size_t started = 0;
    while (started < wanted && threads_start(&helpers[started], run, context))
        started++;
    run(context);
    while (started)
        pthread_join(helpers[--started], NULL);
}
