/* Prints the rank statistics of two samples as JSON. Standard input holds the two sizes, and then
 * the values of x and of y. */
#include <math.h>
#include <stdio.h>

#include "model/core/array.h"
#include "model/core/stats.h"

static double next_number(void)
{
    char word[64] = "";
    return scanf("%63s", word) == 1 ? strtod(word, NULL) : 0;
}

int main(void)
{
    size_t n = (size_t)next_number();
    size_t m = (size_t)next_number();
    if (!n || !m)
        return 2;
    double *values = xcalloc(n + m, sizeof *values);
    for (size_t i = 0; i < n + m; i++)
        values[i] = next_number();
    Sorted x = stats_sort(values, n);
    Sorted y = stats_sort(values + n, m);
    RankTest test = stats_rank_test(x, y);
    printf("{\"u\": %.17g, \"p_normal\": %.17g, \"shift\": %.17g", test.u, test.p_normal,
           stats_shift(x, y));
    if (!isnan(test.p_exact))
        printf(", \"p_exact\": %.17g", test.p_exact);
    puts("}");
    free(values);
    return 0;
}
