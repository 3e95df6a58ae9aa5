/* Order statistics and rank tests. Values are finite, and every sample has at least one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const double *values; /* in rising order */
    size_t count;
} Sorted;

typedef struct {
    double low, high;
} Bounds;

/* A normal variable's deviation, over the median of its distances from its median. */
#define DEVIATION_PER_MAD 1.4826

Sorted stats_sort(double *values, size_t count);   /* in place */
double stats_median(double *values, size_t count); /* sorts too; NaN for none */
double stats_mean(Sorted sample);
double stats_squares(Sorted sample);                   /* of the distances from the mean, summed */
double stats_quantile(Sorted sample, double fraction); /* linear between ranks: R's type 7 */
/* Two of the values, each of which misses the population's quantile with a chance of at most
 * `alpha`; the extremes, where the sample is too small for that. */
Bounds stats_quantile_bounds(Sorted sample, double fraction, double alpha);

/* What a standard normal or a Student's t variable exceeds with chance `alpha`, up to 0.5. */
double stats_normal_limit(double alpha);
double stats_student_limit(double alpha, size_t freedom);

/* Mann-Whitney. Both chances are two-sided. */
typedef struct {
    double u;        /* pairs in which x is larger; a tie counts half */
    double p_normal; /* corrected for ties and continuity */
    double p_exact;  /* NaN with ties, or with more than 65 values in all */
} RankTest;

RankTest stats_rank_test(Sorted x, Sorted y);
/* Hodges-Lehmann: the median of all x - y. On logarithms it estimates a ratio. */
double stats_shift(Sorted x, Sorted y);
/* The shifts that a one-sided rank test at `alpha` cannot reject, on each side. When the samples
 * are too small for any to be rejected, returns false and gives the extremes of x - y. */
bool stats_shift_bounds(Sorted x, Sorted y, double alpha, Bounds *bounds);
