#include "model/core/t_bounds.h"

#include <math.h>

#define ALPHA 0.05
#define NO_BOUNDS ((Bounds){NAN, NAN})

void moments_add(Moments *moments, double value)
{
    double step = value - moments->mean;
    moments->mean += step / (double)++moments->count;
    moments->squares += step * (value - moments->mean);
}

/* A list of centers asks for the same limit thousands of times. */
static double student_limit(size_t freedom)
{
    static size_t known_freedom;
    static double known_limit;
    if (freedom != known_freedom)
        known_limit = stats_student_limit(ALPHA, known_freedom = freedom);
    return known_limit;
}

static Bounds around(double estimate, double variance, size_t freedom)
{
    double margin = student_limit(freedom) * sqrt(variance);
    return (Bounds){estimate - margin, estimate + margin};
}

static double variance_of_mean(Moments sample)
{
    return sample.squares / (double)(sample.count - 1) / (double)sample.count;
}

Bounds t_bounds(Moments sample)
{
    return sample.count < 2 ? NO_BOUNDS
                            : around(sample.mean, variance_of_mean(sample), sample.count - 1);
}

Bounds t_difference_bounds(Moments x, Moments y)
{
    if (x.count < 2 || y.count < 2)
        return NO_BOUNDS;
    double of_x = variance_of_mean(x);
    double of_y = variance_of_mean(y);
    double freedom = (of_x + of_y) * (of_x + of_y) /
                     (of_x * of_x / (double)(x.count - 1) + of_y * of_y / (double)(y.count - 1));
    /* Rounding down widens the bounds a little. */
    return around(x.mean - y.mean, of_x + of_y, freedom >= 1 ? (size_t)(freedom + 1e-9) : 1);
}

Bounds t_slope_bounds(const double *x, const double *y, size_t count)
{
    Moments of_x = {0};
    Moments of_y = {0};
    for (size_t i = 0; i < count; i++) {
        moments_add(&of_x, x[i]);
        moments_add(&of_y, y[i]);
    }
    if (count < 3 || of_x.squares <= 0)
        return NO_BOUNDS;
    double products = 0;
    for (size_t i = 0; i < count; i++)
        products += (x[i] - of_x.mean) * (y[i] - of_y.mean);
    double slope = products / of_x.squares;
    double residue = fmax(of_y.squares - slope * products, 0);
    return around(slope, residue / (double)(count - 2) / of_x.squares, count - 2);
}
