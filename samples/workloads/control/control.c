/* A program whose costs are known, to show that a lab's profiler, counters and timings see what is
 * there. Portable C99. It prints the processor time of its work, in ms.
 *
 *   control mix [DOSE [small]]          planted_large is 20% of the work, and planted_small 1%
 *   control sentinel [DOSE [small]]     takes the dose, and runs neither of them
 *   control duty LEVEL                  duty_work is LEVEL percent of the work
 *   control emit direct|table FAN [DOSE]  dispatch costs more with a table, and with the fan-out
 *   control branch easy|hard            the same branches, in a pattern or at random
 *   control memory near|far             the same loads, within 16 KiB or across 256 MiB
 *
 * A dose is a delay inside the center, in percent of the undosed work. CONTROL_ROUNDS sets how
 * long it runs. -DBUILD=N gives each build its own constants, and so its own code. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef BUILD
#define BUILD 0
#endif

enum { STEPS_PER_PERCENT = 1000, USUAL_ROUNDS = 500, PATTERN = 1 << 16 };

static volatile uint64_t sink;
static unsigned long large_dose, small_dose;

/* Each step waits for the one before, so that all steps take equal time. The salt keeps a linker
 * from folding two functions into one. */
#define BURN(steps, salt)                                                                          \
    uint64_t value = sink;                                                                         \
    for (unsigned long step = (steps); step > 0; step--)                                           \
        value = (value ^ value >> 29) * 6364136223846793005U + (uint64_t)(16 * BUILD + (salt));    \
    sink = value

static void planted_large(unsigned long steps)
{
    BURN(steps + large_dose, 1);
}

static void planted_small(unsigned long steps)
{
    BURN(steps + small_dose, 2);
}

static void dispatch(unsigned long steps)
{
    BURN(steps + large_dose, 3);
}

static void duty_work(unsigned long steps)
{
    BURN(steps, 4);
}

static void other_work(unsigned long steps)
{
    BURN(steps, 5);
}

/* No compiler can inline a call through a volatile pointer. */
static void spend(void (*function)(unsigned long), double percent)
{
    void (*volatile opaque)(unsigned long) = function;
    opaque((unsigned long)(percent * STEPS_PER_PERCENT));
}

static uint32_t draw(void)
{
    static uint64_t state = BUILD;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33);
}

static uint32_t *table;

static void make_table(uint32_t size)
{
    table = malloc(size * sizeof *table);
    if (!table) {
        fputs("control: out of memory\n", stderr);
        exit(1);
    }
}

static void prepare_branches(int hard)
{
    make_table(PATTERN);
    for (uint32_t i = 0; i < PATTERN; i++) {
        uint32_t random = draw();
        table[i] = (hard ? random : i) & 1;
    }
}

/* A store to a volatile cannot be made unconditional, so the branch stays a branch. */
static void branch_work(unsigned long steps)
{
    for (unsigned long step = 0; step < steps; step++)
        if (table[step % PATTERN])
            sink = step;
}

/* Sattolo's shuffle gives one cycle through every entry. */
static void prepare_memory(int far)
{
    uint32_t size = far ? 1U << 26 : 1U << 12;
    make_table(size);
    for (uint32_t i = 0; i < size; i++)
        table[i] = i;
    for (uint32_t i = size - 1; i > 0; i--) {
        uint32_t other = draw() % i;
        uint32_t held = table[i];
        table[i] = table[other];
        table[other] = held;
    }
}

static void memory_work(unsigned long steps)
{
    static uint32_t at;
    for (unsigned long step = 0; step < steps; step++)
        at = table[at];
    sink = at;
}

typedef struct {
    void (*function)(unsigned long);
    double percent;
} Part;

static int is(const char *word, const char *choice)
{
    return word && strcmp(word, choice) == 0;
}

static double percent_in(const char *word)
{
    double percent = word ? strtod(word, NULL) : 0;
    return percent > 0 ? percent < 100 ? percent : 100 : 0;
}

/* `words` has at least four, padded with NULL. Returns whether they name a workload. */
static int plan(char *const *words, Part *parts)
{
    if (is(words[0], "mix") || is(words[0], "sentinel")) {
        *(is(words[2], "small") ? &small_dose : &large_dose) =
            (unsigned long)(percent_in(words[1]) * STEPS_PER_PERCENT);
        if (is(words[0], "mix")) {
            parts[0] = (Part){planted_large, 20};
            parts[1] = (Part){planted_small, 1};
        }
    } else if (is(words[0], "duty") && words[1]) {
        parts[0] = (Part){duty_work, percent_in(words[1])};
    } else if (is(words[0], "emit") && words[2] &&
               (is(words[1], "direct") || is(words[1], "table"))) {
        double percent = percent_in(words[2]) * (is(words[1], "table") ? 1.5 : 0.25);
        large_dose = (unsigned long)(percent_in(words[3]) * STEPS_PER_PERCENT);
        parts[0] = (Part){dispatch, percent < 100 ? percent : 100};
    } else if (is(words[0], "branch") && (is(words[1], "easy") || is(words[1], "hard"))) {
        prepare_branches(is(words[1], "hard"));
        parts[0] = (Part){branch_work, 100};
    } else if (is(words[0], "memory") && (is(words[1], "near") || is(words[1], "far"))) {
        prepare_memory(is(words[1], "far"));
        parts[0] = (Part){memory_work, 100};
    } else {
        return 0;
    }
    parts[2] = (Part){other_work, 100 - parts[0].percent - parts[1].percent};
    return 1;
}

int main(int argc, char **argv)
{
    char *words[4] = {NULL};
    Part parts[3] = {{NULL, 0}};
    for (int i = 1; i < argc && i <= 4; i++)
        words[i - 1] = argv[i];
    if (!plan(words, parts)) {
        fputs("usage: control mix|sentinel|duty|emit|branch|memory ...; see control.c\n", stderr);
        return 2;
    }
    const char *asked = getenv("CONTROL_ROUNDS");
    long rounds = asked ? strtol(asked, NULL, 10) : USUAL_ROUNDS;
    clock_t start = clock();
    for (long round = 0; round < rounds; round++)
        for (int i = 0; i < 3; i++)
            if (parts[i].function)
                spend(parts[i].function, parts[i].percent);
    printf("%.3f\n", 1000.0 * (double)(clock() - start) / CLOCKS_PER_SEC);
    free(table);
    return 0;
}
