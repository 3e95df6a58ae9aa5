/* Measures how often the judge gives each answer.
 *
 * usage: bench_rates LAUNCHES THRESHOLD FACTOR CASES TRIALS SEED [most] < FILE
 *
 * A line of the file is one launch's iterations. Each trial draws two sets of LAUNCHES different
 * lines, scales the second by FACTOR, and judges it as one of CASES. With TRIALS 0 and one launch,
 * every ordered pair is judged. With "most", every third iteration is left as it was. Prints the
 * share of each answer as JSON. */
#include <stdio.h>

#include "model/bench/judge.h"

typedef ARRAY(BenchLaunch) Launches;

static void read_launches(double factor, bool spares_some, Arena *arena, Launches *plain,
                          Launches *scaled)
{
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t len; (len = getline(&line, &capacity, stdin)) > 1;) {
        double *values = arena_alloc(arena, (size_t)len * sizeof *values);
        size_t count = 0;
        for (char *at = line, *end = NULL;; at = end, count++) {
            values[count] = strtod(at, &end);
            if (end == at)
                break;
        }
        double *slowed = arena_alloc(arena, count * sizeof *slowed);
        for (size_t i = 0; i < count; i++)
            slowed[i] = values[i] * (spares_some && i % 3 == 0 ? 1 : factor);
        ARRAY_PUSH(*plain, bench_launch_of(values, count));
        ARRAY_PUSH(*scaled, bench_launch_of(slowed, count));
    }
    free(line);
}

static size_t draw(uint64_t *state, size_t below)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % below;
}

static void swap(Launches *launches, size_t a, size_t b)
{
    BenchLaunch kept = launches->items[a];
    launches->items[a] = launches->items[b];
    launches->items[b] = kept;
}

int main(int argc, char **argv)
{
    if (argc != 7 && argc != 8)
        return 2;
    size_t side = strtoul(argv[1], NULL, 10);
    BenchRules rules = BENCH_DEFAULT_RULES;
    rules.threshold = strtod(argv[2], NULL);
    size_t cases = strtoul(argv[4], NULL, 10);
    size_t trials = strtoul(argv[5], NULL, 10);
    uint64_t state = strtoull(argv[6], NULL, 10);
    Arena arena = {0};
    Launches plain = {0};
    Launches scaled = {0};
    read_launches(strtod(argv[3], NULL), argc == 8, &arena, &plain, &scaled);
    size_t count = plain.count;
    bool all_pairs = trials == 0;
    bool usable = side && count > side && count >= 2 * side && (!all_pairs || side == 1);
    trials = !usable ? 0 : all_pairs ? count * (count - 1) : trials;

    size_t answers[BENCH_CHANGE_COUNT] = {0};
    for (size_t trial = 0; trial < trials; trial++) {
        for (size_t i = 0; !all_pairs && i < 2 * side && i < count; i++) {
            size_t chosen = i + draw(&state, count - i);
            swap(&plain, i, chosen);
            swap(&scaled, i, chosen);
        }
        size_t base = all_pairs ? trial % count : 0;
        size_t subject = all_pairs ? (base + 1 + trial / count) % count : side;
        answers[bench_judge((BenchLaunches){scaled.items + subject, side},
                            (BenchLaunches){plain.items + base, side}, &rules, cases)
                    .change]++;
    }
    for (BenchChange change = 0; trials && change < BENCH_CHANGE_COUNT; change++)
        printf("%s\"%s\": %.6f", change ? ", " : "{", bench_change_name(change),
               (double)answers[change] / (double)trials);
    puts(trials ? "}" : "too few launches");
    ARRAY_FREE(plain);
    ARRAY_FREE(scaled);
    arena_free(&arena);
    return trials ? 0 : 2;
}
