/* Student's t bounds over independent replicates. Each bound is one-sided, at 95%. */
#pragma once

#include "model/core/stats.h"

typedef struct {
    size_t count;
    double mean, squares; /* the squares are of the distances from the mean, summed */
} Moments;

void moments_add(Moments *moments, double value);
/* Of the mean. Each bound is NaN with fewer than two values. */
Bounds t_bounds(Moments sample);
/* Of mean(x) - mean(y), by Welch's method. NaN unless each has two values. */
Bounds t_difference_bounds(Moments x, Moments y);
/* Of the least-squares slope of y on x. NaN with fewer than three points, or with one x. */
Bounds t_slope_bounds(const double *x, const double *y, size_t count);
