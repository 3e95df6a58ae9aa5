#pragma once

#include <stdint.h>
#include <time.h>

/* From an arbitrary start. The runtime stamps its events with the same clock. */
static inline uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static inline double clock_ms(void)
{
    return (double)clock_ns() / 1e6;
}
