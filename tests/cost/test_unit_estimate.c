#include <math.h>
#include <stdio.h>

#include "model/core/t_bounds.h"
#include "model/cost/estimate.h"
#include "model/method/stable_name.h"
#include "tests/support/unit.h"

enum { STUDIES = 2000, MOST_REPLICATES = 6, SAMPLES = 1000 };

static double uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) / 9007199254740992.0;
}

/* Each sample is the center's with this chance. */
static Trace *draw_trace(Names *names, double share, uint64_t *seed)
{
    Trace *trace = trace_new(names);
    uint32_t thread = trace_thread(trace, trace_process(trace, 1), *seed >> 32);
    unsigned hits = 0;
    for (int i = 0; i < SAMPLES; i++)
        hits += uniform(seed) < share;
    for (int is_center = 0; is_center < 2; is_center++) {
        Method method =
            trace_spell_plain(trace, slice_of(is_center ? "center" : "rest"), METHOD_NATIVE);
        StackId stack =
            stacks_push(&trace->stacks, EMPTY_STACK, trace_named_frame(trace, method, CODE_NATIVE));
        samples_add_weighted(&trace->ranked->samples, (Sample){.thread = thread, .stack = stack},
                             is_center ? hits : SAMPLES - hits);
    }
    return trace;
}

/* Builds differ: the share of each is within `spread` of the true one, either way. */
static int count_passes(double share, double spread, size_t replicates, uint64_t seed)
{
    Names *names = names_new();
    int passes = 0;
    for (int study = 0; study < STUDIES; study++) {
        Input inputs[MOST_REPLICATES] = {0};
        Estimate estimate = {0};
        Error error;
        for (size_t i = 0; i < replicates; i++) {
            inputs[i].trace = draw_trace(names, share + spread * (2 * uniform(&seed) - 1), &seed);
            assert_true(estimate_add(&estimate, &inputs[i], &WHOLE_TRACE, &(Charging){0}, &error));
        }
        IdList centers = estimate_match(&estimate, "center");
        ShareEstimate found = estimate_share(&estimate, centers.items, centers.count);
        assert_int_equal(found.replicates, replicates);
        passes += estimate_judge(&estimate, &found, &ESTIMATE_DEFAULT_RULES, NULL) == STATUS_PASS;
        ARRAY_FREE(centers);
        estimate_free(&estimate);
        for (size_t i = 0; i < replicates; i++)
            trace_free(inputs[i].trace);
    }
    names_free(names);
    return passes;
}

static void a_share_of_exactly_the_minimum_rarely_passes(void **state)
{
    int same_builds = count_passes(0.03, 0, 3, 1);
    int varied_builds = count_passes(0.03, 0.015, MOST_REPLICATES, 2);
    int twice_as_large = count_passes(0.06, 0.01, 4, 3);
    printf("of %d studies, %d and %d pass at 3%%, and %d at 6%%\n", STUDIES, same_builds,
           varied_builds, twice_as_large);
    assert_in_range(same_builds, STUDIES * 2 / 100, STUDIES * 6 / 100);
    assert_in_range(varied_builds, STUDIES * 2 / 100, STUDIES * 6 / 100);
    assert_in_range(twice_as_large, STUDIES * 95 / 100, STUDIES);
}

static Moments moments_of(const double *values, size_t count)
{
    Moments moments = {0};
    for (size_t i = 0; i < count; i++)
        moments_add(&moments, values[i]);
    return moments;
}

static void assert_bounds(Bounds bounds, double middle, double margin)
{
    assert_true(fabs(bounds.low - (middle - margin)) < 1e-4);
    assert_true(fabs(bounds.high - (middle + margin)) < 1e-4);
}

/* The limits are those of a printed table: 2.91999 at 2 degrees of freedom, 2.13185 at 4. */
static void bounds_agree_with_sums_by_hand(void **state)
{
    Moments low = moments_of((double[]){1, 2, 3}, 3);
    Moments high = moments_of((double[]){6, 7, 8}, 3);
    assert_bounds(t_bounds(low), 2, 2.91999 / sqrt(3));
    assert_bounds(t_difference_bounds(high, low), 5, 2.13185 * sqrt(2.0 / 3));
    assert_bounds(t_difference_bounds(moments_of((double[]){4, 4}, 2), low), 2, 2.91999 / sqrt(3));
    assert_bounds(t_slope_bounds((double[]){0, 0, 2, 2}, (double[]){0, 2, 4, 6}, 4), 2,
                  2.91999 * sqrt(0.5));
    assert_true(isnan(t_bounds(moments_of((double[]){1}, 1)).low));
}

#define HASH "0123456789ABCDEF0123456789ABCDEF01234567"

static void names_lose_what_a_build_changes(void **state)
{
    static const char *const cases[][2] = {
        {"Bus_Emit_m" HASH, "Bus_Emit"},
        {"Bus_Emit_TisPing_t" HASH "_m" HASH "_gshared", "Bus_Emit_TisPing_gshared"},
        {"parse.constprop.0.isra.12", "parse"},
        {"parse(int) [clone .isra.0] [clone .cold]", "parse(int)"},
        {"parse.cold", "parse"},
        {"core::fmt::write::h0123456789abcdef", "core::fmt::write"},
        {"Pool.coldest()", "Pool.coldest()"},
        {"Pool.cold(int)", "Pool.cold(int)"},
        {"get_mABC", "get_mABC"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text name = {0};
        stable_name_spell(&name, slice_of(cases[i][0]));
        assert_string_equal(text_str(&name), cases[i][1]);
        text_free(&name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_of_exactly_the_minimum_rarely_passes),
        cmocka_unit_test(bounds_agree_with_sums_by_hand),
        cmocka_unit_test(names_lose_what_a_build_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
