/* The decimal values are from SciPy 1.10.1 and NumPy. */
#include <math.h>
#include <stdlib.h>

#include "model/core/array.h"
#include "model/core/stats.h"
#include "tests/support/unit.h"

#define SORTED(values) stats_sort(values, COUNT_OF(values))
#define assert_near(value, expected)                                                               \
    assert_true(fabs((value) - (expected)) <= 1e-7 * fabs(expected))

static double seven[] = {9.3, 1.1, 2.9, 3.4, 5.2, 6.0, 7.7};
static double six[] = {0.2, 0.9, 4.1, 1.5, 2.2, 3.0};

static void quantiles_lie_between_ranks(void **state)
{
    assert_near(stats_quantile(SORTED(seven), 0.25), 3.15);
    assert_near(stats_quantile(SORTED(seven), 0.9), 8.34);
    assert_near(stats_quantile(SORTED(seven), 1), 9.3);
    assert_near(stats_quantile((Sorted){six, 1}, 0.5), six[0]);
}

static void quantile_bounds_follow_the_binomial(void **state)
{
    static const struct {
        size_t count;
        double fraction, low, high;
    } cases[] = {
        {15, 0.25, 0, 7},      {15, 0.5, 3, 11}, {100, 0.5, 41, 58},
        {1000, 0.5, 473, 526}, {2, 0.5, 0, 1},
    };
    static double ranks[1000];
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        ranks[i] = (double)i;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bounds bounds =
            stats_quantile_bounds((Sorted){ranks, cases[i].count}, cases[i].fraction, 0.05);
        assert_true(bounds.low == cases[i].low && bounds.high == cases[i].high);
    }
}

static void limits_of_distributions(void **state)
{
    assert_near(stats_normal_limit(0.4), 0.2533471031357997);
    assert_near(stats_normal_limit(0.05), 1.6448536269514729);
    assert_near(stats_normal_limit(1e-7), 5.1993375821928165);
    assert_near(stats_student_limit(0.05, 1), 6.313751514800938);
    assert_near(stats_student_limit(0.05, 2), 2.9199855803555175);
    assert_near(stats_student_limit(0.025, 3), 3.1824463052842638);
    assert_near(stats_student_limit(0.0005, 8), 5.041305433388365);
    assert_near(stats_student_limit(1e-5, 9), 8.102057879394856);
    assert_near(stats_student_limit(0.05, 101), 1.6600806303931515);
}

static void rank_test_without_ties(void **state)
{
    RankTest test = stats_rank_test(SORTED(seven), SORTED(six));
    assert_near(test.u, 35.0);
    assert_near(test.p_exact, 0.05128205128205128);
    assert_near(test.p_normal, 0.05378408886239828);
    assert_near(stats_shift(SORTED(seven), SORTED(six)), 3.0);
}

static void rank_test_with_ties(void **state)
{
    double x[] = {1, 2, 2, 3, 3, 3, 5};
    double y[] = {1, 1, 2, 2, 3};
    RankTest test = stats_rank_test(SORTED(x), SORTED(y));
    assert_near(test.u, 25.5);
    assert_near(test.p_normal, 0.20317391758508574);
    assert_true(isnan(test.p_exact));
    assert_near(stats_rank_test((Sorted){y, 2}, (Sorted){y, 2}).p_normal, 1.0);
}

/* The differences are 0 to n * n - 1, so each bound is the test's critical value of U. */
static void shift_bounds_are_the_critical_differences(void **state)
{
    static const struct {
        size_t count;
        double alpha, critical;
        bool reached;
    } cases[] = {{2, 0.05, 0, false},  {3, 0.05, 0, true},   {5, 0.05, 4, true},
                 {5, 0.001, 0, false}, {10, 0.05, 27, true}, {20, 0.025, 127, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double x[20];
        double y[20];
        size_t n = cases[i].count;
        for (size_t at = 0; at < n; at++) {
            x[at] = (double)(at * n);
            y[at] = -(double)at;
        }
        Bounds bounds;
        assert_int_equal(
            stats_shift_bounds(stats_sort(x, n), stats_sort(y, n), cases[i].alpha, &bounds),
            cases[i].reached);
        assert_true(bounds.low == cases[i].critical);
        assert_true(bounds.high == (double)(n * n - 1) - cases[i].critical);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_lie_between_ranks),
        cmocka_unit_test(quantile_bounds_follow_the_binomial),
        cmocka_unit_test(limits_of_distributions),
        cmocka_unit_test(rank_test_without_ties),
        cmocka_unit_test(rank_test_with_ties),
        cmocka_unit_test(shift_bounds_are_the_critical_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
