#include "lab/sampler/timer_choice.h"
#include "tests/support/unit.h"

static const TimerMachine with_root = {2, .turn_cost_ns = 3000};
static const TimerMachine without_root = {2, 3000, .cpu_timers_are_refused = true};

static TimerLoad second_of(double turns, double busy_cpus)
{
    return (TimerLoad){turns, busy_cpus * 1e9, 1e9};
}

static void root_gets_timers_of_cpus_while_turns_are_many(void **state)
{
    assert_int_equal(timer_choice(TIMERS_OF_THREADS, &with_root, second_of(3000, 2)),
                     TIMERS_OF_THREADS);
    assert_int_equal(timer_choice(TIMERS_OF_THREADS, &with_root, second_of(5000, 2)),
                     TIMERS_OF_CPUS);
    assert_int_equal(timer_choice(TIMERS_OF_CPUS, &with_root, second_of(3000, 2)), TIMERS_OF_CPUS);
    assert_int_equal(timer_choice(TIMERS_OF_CPUS, &with_root, second_of(900, 2)),
                     TIMERS_OF_THREADS);
}

static void so_does_a_process_that_is_kept_to_a_few_of_many_cpus(void **state)
{
    TimerMachine large = {128, .turn_cost_ns = 3000};
    assert_int_equal(timer_choice(TIMERS_OF_THREADS, &large, second_of(100000, 2)), TIMERS_OF_CPUS);
}

/* 100,000 turns of 3 us are 15% of two CPUs. */
static void others_get_slow_timers_only_while_the_usual_ones_would_harm(void **state)
{
    assert_int_equal(timer_choice(TIMERS_OF_THREADS, &without_root, second_of(100000, 2)),
                     TIMERS_SLOW);
    assert_int_equal(timer_choice(TIMERS_OF_THREADS, &without_root, second_of(50000, 2)),
                     TIMERS_OF_THREADS);
    assert_int_equal(timer_choice(TIMERS_SLOW, &without_root, second_of(50000, 2)), TIMERS_SLOW);
    assert_int_equal(timer_choice(TIMERS_SLOW, &without_root, second_of(20000, 2)),
                     TIMERS_OF_THREADS);
}

static void cheap_timers_and_idle_processes_keep_every_sample(void **state)
{
    TimerMachine bare = {2, 100, .cpu_timers_are_refused = true};
    assert_int_equal(timer_choice(TIMERS_OF_THREADS, &bare, second_of(500000, 2)),
                     TIMERS_OF_THREADS);
    assert_int_equal(timer_choice(TIMERS_OF_THREADS, &without_root, second_of(5000, 0.05)),
                     TIMERS_OF_THREADS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(root_gets_timers_of_cpus_while_turns_are_many),
        cmocka_unit_test(so_does_a_process_that_is_kept_to_a_few_of_many_cpus),
        cmocka_unit_test(others_get_slow_timers_only_while_the_usual_ones_would_harm),
        cmocka_unit_test(cheap_timers_and_idle_processes_keep_every_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
