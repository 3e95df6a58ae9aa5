#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for ppoll */
#include "lab/sampler/pace.h"

#include <poll.h>
#include <time.h>

#include "lab/sampler/journal.h"
#include "model/core/map.h"

#define SECOND UINT64_C(1000000000)

uint64_t pace_vary(uint64_t ns)
{
    uint64_t now = clock_ns();
    return ns / 2 + map_hash_bytes(&now, sizeof now, 0) % ns;
}

bool pace_sleep(int stop, uint64_t ns)
{
    struct timespec time = {(time_t)(ns / SECOND), (long)(ns % SECOND)};
    return ppoll(&(struct pollfd){stop, POLLIN, 0}, 1, &time, NULL) <= 0;
}

uint64_t pace_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
}
