#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/core/number.h"
#include "tests/support/unit.h"

static void agree_with_printf(double value)
{
    char expected[48];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strtod(expected, NULL) == value)
            break;
    }
    assert_string_equal(show_exact(value).text, expected);
}

static void around_powers(void **state)
{
    for (int power = -20; power < 60; power++) {
        const double values[] = {pow(10, power), pow(2, power)};
        for (size_t i = 0; i < 2; i++) {
            agree_with_printf(values[i]);
            agree_with_printf(-nextafter(values[i], 0));
            agree_with_printf(nextafter(values[i], INFINITY));
        }
    }
}

static void anywhere(void **state)
{
    uint64_t bits = 1;
    for (int i = 0; i < 50000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        agree_with_printf(ldexp((double)(bits >> 11), i % 70 - 68));
        agree_with_printf((double)(bits >> 40) / pow(10, i % 9));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(around_powers), cmocka_unit_test(anywhere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
