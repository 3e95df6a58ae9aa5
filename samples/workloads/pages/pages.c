/* Takes 6,000 page faults in one function and 2,000 in another, and computes in a third. */
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROUNDS = 10, STEPS = 10000000 };

static volatile unsigned sink;

/* One page at a time, so that no huge page can take the place of many. */
#define TOUCH(name)                                                                                \
    static void name(int pages)                                                                    \
    {                                                                                              \
        size_t size = (size_t)getpagesize();                                                       \
        for (int i = 0; i < pages; i++) {                                                          \
            char *page =                                                                           \
                mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);      \
            if (page == MAP_FAILED)                                                                \
                _exit(1);                                                                          \
            *page = 1;                                                                             \
            munmap(page, size);                                                                    \
        }                                                                                          \
    }

TOUCH(load_level)
TOUCH(spawn_enemies)

static void simulate(void)
{
    for (unsigned i = 0; i < STEPS; i++)
        sink = i;
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        load_level(600);
        spawn_enemies(200);
        simulate();
    }
    return 0;
}
