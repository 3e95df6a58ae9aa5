#include "model/pgo/noise.h"

#include <math.h>

#define LEAST_SHIFT (0.1 - 1e-9)
#define LEAST_FACTOR 2.0
#define SURE_DEVIATIONS 4.0
#define FEWEST_RUNS 8.0
#define SURE_P 0.001
#define DOUBTFUL_P 0.01
#define DOUBTFUL_SLOT_SHIFT 0.4

const char *change_name(Change change)
{
    static const char *const names[] = {"same", "unsure", "changed", "added", "removed"};
    return names[change];
}

double rate_value(const Rate *rate)
{
    return rate->whole.value > 0 ? rate->part.value / rate->whole.value : NAN;
}

/* Of one run: a branch is taken or not, and a loop's trips are taken as geometric. */
static double variance_per_run(double rate, bool repeats)
{
    return repeats ? rate * (1 + rate) : rate * (1 - rate);
}

static bool exceeds_noise(const Rate rates[SIDE_COUNT], bool repeats)
{
    double pooled_rate = (rates[SIDE_BASE].part.value + rates[SIDE_SUBJECT].part.value) /
                         (rates[SIDE_BASE].whole.value + rates[SIDE_SUBJECT].whole.value);
    double difference = fabs(rate_value(&rates[SIDE_BASE]) - rate_value(&rates[SIDE_SUBJECT]));
    double pooled = 0;
    double apart = 0;
    double counting = 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        const Rate *rate = &rates[side];
        double runs = rate->whole.value;
        double value = rate_value(rate);
        if (runs < FEWEST_RUNS)
            return false;
        pooled += variance_per_run(pooled_rate, repeats) / runs;
        apart += variance_per_run(value, repeats) / runs;
        counting += (rate->part.variance + value * value * rate->whole.variance) / (runs * runs);
        difference -= 0.5 / runs; /* counts are whole */
    }
    return difference > SURE_DEVIATIONS * sqrt(MAX(pooled, apart) + counting);
}

Shift shift_of_rates(const Rate rates[SIDE_COUNT], RateKind kind)
{
    double base = rate_value(&rates[SIDE_BASE]);
    double subject = rate_value(&rates[SIDE_SUBJECT]);
    if (isnan(base) || isnan(subject) || base == subject)
        return (Shift){.change = CHANGE_SAME};
    double low = MIN(base, subject);
    double high = MAX(base, subject);
    Shift shift = {.beyond_noise = exceeds_noise(rates, high > 1),
                   .size = (high - low) / MAX(high, 1.0)};
    bool doubles = high >= LEAST_FACTOR * low;
    bool is_large = high > 1 && low > 0.5 ? doubles : shift.size >= LEAST_SHIFT;
    if (kind == RATE_LOOP && shift.beyond_noise)
        is_large |= low > 0.5 && 1 - low >= LEAST_FACTOR * (1 - high);
    if (is_large)
        shift.change = shift.beyond_noise ? CHANGE_CHANGED : CHANGE_UNSURE;
    else if (kind == RATE_COUNTER && doubles && shift.beyond_noise)
        shift.change = CHANGE_UNSURE; /* a rare branch may have flipped */
    return shift;
}

static double log_choose(double n, double k)
{
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

double noise_fisher_exact(const uint32_t hits[SIDE_COUNT], const uint32_t trials[SIDE_COUNT])
{
    double a = trials[SIDE_BASE];
    double b = trials[SIDE_SUBJECT];
    double all_hits = (double)hits[SIDE_BASE] + hits[SIDE_SUBJECT];
    double scale = log_choose(a + b, all_hits);
    double seen = log_choose(a, hits[SIDE_BASE]) + log_choose(b, hits[SIDE_SUBJECT]) - scale;
    uint32_t first = (uint32_t)MAX(all_hits - b, 0.0);
    double chance = log_choose(a, first) + log_choose(b, all_hits - first) - scale;
    double p = 0;
    for (uint64_t step = first; step <= (uint64_t)MIN(a, all_hits); step++) {
        double k = (double)step;
        p += chance <= seen + 1e-7 ? exp(chance) : 0;
        chance += log((a - k) * (all_hits - k) / ((k + 1) * (b - all_hits + k + 1)));
    }
    return MIN(p, 1.0);
}

Shift shift_of_slots(const uint32_t slots[SIDE_COUNT], const uint32_t filled[SIDE_COUNT],
                     size_t value_count)
{
    Shift shift = {.size = fabs((double)slots[SIDE_BASE] / filled[SIDE_BASE] -
                                (double)slots[SIDE_SUBJECT] / filled[SIDE_SUBJECT])};
    if (shift.size < LEAST_SHIFT)
        return shift;
    /* Each value is another chance of a fluke; two values are one test. */
    double p = noise_fisher_exact(slots, filled) * (double)(value_count > 2 ? value_count : 1);
    shift.beyond_noise = p < SURE_P;
    shift.change = shift.beyond_noise                                    ? CHANGE_CHANGED
                   : p < DOUBTFUL_P || shift.size >= DOUBTFUL_SLOT_SHIFT ? CHANGE_UNSURE
                                                                         : CHANGE_SAME;
    return shift;
}
