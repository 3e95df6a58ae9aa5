/* Spends 60%, 30% and 10% of 1.5 seconds of CPU time in three functions. */
#include <time.h>

enum { ROUNDS = 15, STEPS = 100000 };

static volatile unsigned sink;

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define BUSY(name)                                                                                 \
    static void name(double until)                                                                 \
    {                                                                                              \
        while (cpu_ms() < until)                                                                   \
            for (unsigned i = 0; i < STEPS; i++)                                                   \
                sink = i;                                                                          \
    }

BUSY(heavy)
BUSY(medium)
BUSY(light)

int main(void)
{
    double start = cpu_ms();
    for (int round = 0; round < ROUNDS; round++) {
        heavy(start + 100 * round + 60);
        medium(start + 100 * round + 90);
        light(start + 100 * round + 100);
    }
    return 0;
}
