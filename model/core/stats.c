#include "model/core/stats.h"

#include <math.h>
#include <stdint.h>

#include "model/core/array.h"
#include "model/core/sort.h"

/* Up to here the count of all orderings fits in 64 bits. */
enum { MOST_EXACT = 65 };
enum { MOST_BINOMIAL = 500 };
/* A chance such as 1/20 must count as reaching 0.05. */
#define ROUNDING (1 + 1e-9)

static int rising(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

Sorted stats_sort(double *values, size_t count)
{
    if (count)
        qsort(values, count, sizeof *values, rising);
    return (Sorted){values, count};
}

double stats_median(double *values, size_t count)
{
    return count ? stats_quantile(stats_sort(values, count), 0.5) : NAN;
}

double stats_mean(Sorted sample)
{
    double sum = 0;
    for (size_t i = 0; i < sample.count; i++)
        sum += sample.values[i];
    return sum / (double)sample.count;
}

double stats_squares(Sorted sample)
{
    double mean = stats_mean(sample);
    double sum = 0;
    for (size_t i = 0; i < sample.count; i++)
        sum += (sample.values[i] - mean) * (sample.values[i] - mean);
    return sum;
}

double stats_quantile(Sorted sample, double fraction)
{
    double rank = fraction * (double)(sample.count - 1);
    size_t below = (size_t)rank;
    size_t above = MIN(below + 1, sample.count - 1);
    return sample.values[below] +
           (rank - (double)below) * (sample.values[above] - sample.values[below]);
}

/* The largest k with P(Binomial(count, chance) <= k) <= alpha, or 0. */
static size_t binomial_limit(size_t count, double chance, double alpha)
{
    double n = (double)count;
    if (count > MOST_BINOMIAL) {
        double k = n * chance - 0.5 - stats_normal_limit(alpha) * sqrt(n * chance * (1 - chance));
        return k > 0 ? (size_t)k : 0;
    }
    double term = pow(1 - chance, n);
    double sum = term;
    size_t k = 0;
    for (; k + 1 < count; k++) {
        term *= (n - (double)k) / (double)(k + 1) * chance / (1 - chance);
        sum += term;
        if (sum > alpha * ROUNDING)
            break;
    }
    return k;
}

Bounds stats_quantile_bounds(Sorted sample, double fraction, double alpha)
{
    size_t from_top = binomial_limit(sample.count, 1 - fraction, alpha);
    return (Bounds){sample.values[binomial_limit(sample.count, fraction, alpha)],
                    sample.values[sample.count - 1 - from_top]};
}

static double normal_tail(double z)
{
    return erfc(z / M_SQRT2) / 2;
}

double stats_normal_limit(double alpha)
{
    /* Newton's method on the tail's logarithm, which is concave, from a start above the root. */
    double z = sqrt(-2 * log(2 * alpha));
    for (double step = 1; fabs(step) > 1e-7;) {
        double tail = normal_tail(z);
        step = log(tail / alpha) * tail * sqrt(2 * M_PI) * exp(z * z / 2);
        z += step;
    }
    return z;
}

/* P(|T| < sqrt(freedom) tan(angle)), which is a finite series for whole degrees of freedom. */
static double student_within(double angle, size_t freedom)
{
    bool odd = freedom % 2;
    double cosine = cos(angle);
    double term = odd ? cosine : 1;
    double sum = 0;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double stats_student_limit(double alpha, size_t freedom)
{
    Bounds angle = {0, M_PI_2};
    for (int step = 0; step < 40; step++) {
        double middle = (angle.low + angle.high) / 2;
        *(student_within(middle, freedom) < 1 - 2 * alpha ? &angle.low : &angle.high) = middle;
    }
    return sqrt((double)freedom) * tan(angle.high);
}

/* P(U <= u) without ties for each u; the caller frees them. The ways to reach each U are the
 * coefficients of a Gaussian binomial, built one factor at a time. */
static double *exact_chances(size_t n, size_t m)
{
    size_t pairs = n * m;
    uint64_t *ways = xcalloc(pairs + 1, sizeof *ways);
    double *chances = xcalloc(pairs + 1, sizeof *chances);
    ways[0] = 1;
    double all = 1;
    for (size_t i = 1; i <= n; i++) {
        for (size_t u = pairs; u >= m + i; u--)
            ways[u] -= ways[u - m - i];
        for (size_t u = i; u <= pairs; u++)
            ways[u] += ways[u - i];
        all *= (double)(m + i) / (double)i;
    }
    uint64_t so_far = 0;
    for (size_t u = 0; u <= pairs; u++) {
        so_far += ways[u];
        chances[u] = (double)so_far / all;
    }
    free(ways);
    return chances;
}

RankTest stats_rank_test(Sorted x, Sorted y)
{
    double u = 0;
    double ties = 0;
    for (size_t i = 0, j = 0; i < x.count || j < y.count;) {
        bool from_x = j == y.count || (i < x.count && x.values[i] < y.values[j]);
        double value = from_x ? x.values[i] : y.values[j];
        size_t first_x = i;
        size_t first_y = j;
        while (i < x.count && x.values[i] == value)
            i++;
        while (j < y.count && y.values[j] == value)
            j++;
        u += (double)(i - first_x) * (double)(first_y + j) / 2;
        double tied = (double)(i - first_x + j - first_y);
        ties += tied * tied * tied - tied;
    }
    double pairs = (double)x.count * (double)y.count;
    double all = (double)(x.count + y.count);
    double variance = pairs / 12 * (all + 1 - ties / (all * (all - 1)));
    RankTest test = {u, 1, NAN};
    if (variance > 0)
        test.p_normal = fmin(1, 2 * normal_tail((fabs(u - pairs / 2) - 0.5) / sqrt(variance)));
    if (ties == 0 && x.count + y.count <= MOST_EXACT) {
        double *chances = exact_chances(x.count, y.count);
        test.p_exact = fmin(1, 2 * chances[(size_t)fmin(u, pairs - u)]);
        free(chances);
    }
    return test;
}

/* The difference x - y of the given rank from 0, by bisection, so that no pairs are stored. */
static double nth_difference(Sorted x, Sorted y, size_t rank)
{
    Bounds range = {x.values[0] - y.values[y.count - 1], x.values[x.count - 1] - y.values[0]};
    while (range.low < range.high) {
        double middle = range.low / 2 + range.high / 2;
        middle = middle < range.high ? fmax(middle, range.low) : range.low;
        Bounds nearest = range;
        size_t at_most = 0;
        for (size_t i = 0, j = 0; i < x.count; i++) {
            while (j < y.count && x.values[i] - y.values[j] > middle)
                j++;
            at_most += y.count - j;
            if (j < y.count)
                nearest.low = MAX(nearest.low, x.values[i] - y.values[j]);
            if (j > 0)
                nearest.high = MIN(nearest.high, x.values[i] - y.values[j - 1]);
        }
        if (at_most > rank)
            range.high = nearest.low;
        else
            range.low = nearest.high;
    }
    return range.low;
}

double stats_shift(Sorted x, Sorted y)
{
    size_t pairs = x.count * y.count;
    double upper = nth_difference(x, y, pairs / 2);
    return pairs % 2 ? upper : (nth_difference(x, y, pairs / 2 - 1) + upper) / 2;
}

/* How many values of U, counted from 0, a one-sided test rejects. */
static size_t rejected_ranks(size_t n, size_t m, double alpha)
{
    if (n + m > MOST_EXACT) {
        double pairs = (double)n * (double)m;
        double count =
            pairs / 2 + 0.5 - stats_normal_limit(alpha) * sqrt(pairs * (double)(n + m + 1) / 12);
        return count > 0 ? (size_t)count : 0;
    }
    double *chances = exact_chances(n, m);
    size_t count = 0;
    while (count < n * m && chances[count] <= alpha * ROUNDING)
        count++;
    free(chances);
    return count;
}

bool stats_shift_bounds(Sorted x, Sorted y, double alpha, Bounds *bounds)
{
    size_t rejected = rejected_ranks(x.count, y.count, alpha);
    size_t rank = rejected ? rejected - 1 : 0;
    *bounds =
        (Bounds){nth_difference(x, y, rank), nth_difference(x, y, x.count * y.count - 1 - rank)};
    return rejected > 0;
}
