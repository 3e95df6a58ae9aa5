/* A sampler's sense of time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* From half to one and a half times as long, so that looks do not fall in step with a program. */
uint64_t pace_vary(uint64_t ns);
/* False, and at once, when `stop` can be read. */
bool pace_sleep(int stop, uint64_t ns);
uint64_t pace_cpu_ns(void); /* that this thread has used */
