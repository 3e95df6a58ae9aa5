#include "loaders/export/units.h"

#include <math.h>

/* stackcollapse-perf.pl adds up periods. No profile has this many samples in its average stack, or
 * in its rarest, and so many counts share no factor by chance. */
enum { MOST_SAMPLES_PER_STACK = 100000, MOST_SAMPLES_IN_RAREST = 999, LINES_FOR_A_FACTOR = 20 };

static double common_factor(double a, double b)
{
    while (b > 0) {
        double rest = fmod(a, b);
        a = b;
        b = rest;
    }
    return a;
}

bool export_looks_like_counts(const Measure *measure)
{
    const Samples *samples = &measure->samples;
    double least = INFINITY;
    double factor = 0;
    FOR_EACH_SAMPLE (sample, samples) {
        double weight = sample.weight;
        if (weight != floor(weight))
            return false;
        least = fmin(least, weight);
        factor = common_factor(weight, factor);
    }
    return !samples->count ||
           (least <= MOST_SAMPLES_IN_RAREST &&
            (factor == 1 || samples->count < LINES_FOR_A_FACTOR) &&
            measure_total(measure) <= MOST_SAMPLES_PER_STACK * (double)samples->count);
}

Unit export_unit_named(Slice name, double *factor)
{
    static const struct {
        const char *name;
        double ms;
    } times[] = {
        {"nanoseconds", 1e-6}, {"microseconds", 1e-3}, {"milliseconds", 1}, {"seconds", 1e3}};
    *factor = 1;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (slice_is(name, times[i].name)) {
            *factor = times[i].ms;
            return UNIT_MS;
        }
    }
    Slice singular = slice_until(name, name.len - slice_ends(name, "s"));
    for (Unit unit = 0; unit < UNIT_UNKNOWN; unit++)
        if (slice_is(singular, unit_name(unit)))
            return unit;
    return UNIT_UNKNOWN;
}
