#include <stdlib.h>

#include "model/bench/history.h"
#include "tests/support/unit.h"

enum { RUNS = 6 };

/* Runs on days 10 to 60, given newest first; the time doubles on day 40. */
static void marks_go_before_the_first_run_that_is_not_older(void **state)
{
    BenchJob job = {.key = "", .runtime = ""};
    double times[RUNS];
    BenchLaunch launches[RUNS];
    BenchCase cases[RUNS];
    BenchReport reports[RUNS];
    Input inputs[RUNS];
    const Input *given[RUNS];
    for (int i = 0; i < RUNS; i++) {
        int day = 60 - 10 * i;
        times[i] = (day >= 40 ? 2000 : 1000) + i;
        launches[i] = bench_launch_of(&times[i], 1);
        cases[i] = (BenchCase){
            "A.B",        .job = &job,       .launches = &launches[i], .launch_count = 1,
            .samples = 1, .median = times[i]};
        reports[i] = (BenchReport){.title = "",
                                   .os = "",
                                   .processor = "",
                                   .architecture = "",
                                   .runtime = "",
                                   .date = day,
                                   .date_source = DATE_FROM_TITLE,
                                   .cases = {&cases[i], 1, 1}};
        inputs[i] = (Input){.bench = &reports[i]};
        given[i] = &inputs[i];
    }
    BenchMark marks[] = {{99, "after all"}, {40, "update"}, {1, "before all"}};
    BenchPool pool = bench_pool(given, RUNS);
    BenchHistory history =
        bench_history(pool.series.items, &(BenchMarks){marks, 3, 3}, &BENCH_DEFAULT_RULES, 1);

    const BenchPoint *points = history.points.items;
    assert_int_equal(history.points.count, RUNS + 3);
    assert_ptr_equal(points[0].mark, &marks[2]);
    assert_ptr_equal(points[1].run.input, &inputs[5]);
    assert_ptr_equal(points[4].mark, &marks[1]);
    assert_ptr_equal(points[8].mark, &marks[0]);
    assert_int_equal(history.steps, 1);
    assert_ptr_equal(history.last_step, &points[5]);
    assert_int_equal(points[5].step.change, BENCH_SLOWER);
    ARRAY_FREE(history.points);
    bench_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_go_before_the_first_run_that_is_not_older)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
