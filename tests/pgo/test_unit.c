#include <math.h>

#include "model/method/name.h"
#include "model/pgo/names.h"
#include "model/pgo/noise.h"
#include "model/pgo/provenance.h"
#include "tests/support/unit.h"

static void check_fisher(uint32_t hits_a, uint32_t trials_a, uint32_t hits_b, uint32_t trials_b,
                         double wanted)
{
    double p = noise_fisher_exact((uint32_t[]){hits_a, hits_b}, (uint32_t[]){trials_a, trials_b});
    assert_true(fabs(p / wanted - 1) < 1e-9);
}

static void fisher_agrees_with_counting_tables(void **state)
{
    check_fisher(4, 4, 0, 4, 2.0 / 70);  /* the two extremes, of 8 choose 4 */
    check_fisher(3, 4, 1, 4, 34.0 / 70); /* and 16 on each side of the middle */
    check_fisher(2, 4, 2, 4, 1);
    check_fisher(1, 1, 0, 99, 1.0 / 100);
    check_fisher(32, 32, 0, 32, 2 / 1832624140942590534.0);
}

static void check_spelling(void (*spell)(Text *, Slice), const char *given, const char *wanted)
{
    Text text = {0};
    spell(&text, slice_of(given));
    assert_string_equal(text_str(&text), wanted);
    text_free(&text);
}

static void signatures_lose_what_some_form_lacks(void **state)
{
    static const char *const cases[][2] = {
        {"instance class A.B  (value class C`1<class D>,unsigned int8&)",
         "instance A.B(C`1<D>,unsigned int8&)"},
        {"instance required_modifier A.In !0&  ()", "instance !0&()"},
        {"generic void  (!!0[0...,0...],class Subclass)", "generic void(!!0[,],Subclass)"},
        {"void  (fnptr fnptr void (int32) (bool),int32)", "void(fnptr (),int32)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_spelling(profile_plain_signature, cases[i][0], cases[i][1]);
    check_spelling(profile_type_without_outer, "N.A`1+B[N.C+D,N.E]", "B[D,N.E]");
    check_spelling(profile_type_without_outer, "B#02000003[D,N.E]", "B[D,N.E]");
}

static void a_short_name_may_be_a_nested_type(void **state)
{
    static const struct {
        const char *a, *b;
        bool agree;
    } cases[] = {
        {"N.Rules+Cap", "N.Legacy+Cap", false},
        {"N.Rules+Cap", "Cap#02000003", true},
        {"N.Rules+Cap[]", "Cap#02000003[]", true},
        {"N.Rules+Cap", "Cap", false},
        {"N.Cap", "Cap#02000003", false},
        {"Cap#02000004", "Cap#02000003", false},
        {"N.List`1[N.Rules+Cap]", "N.List`1[Cap]", true},
        {"N.List`1[N.Rules+Cap]", "N.List`1[N.Legacy+Cap]", false},
        {"N.Rules+<>c::Run", "N.Legacy+<>c::Run", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(profile_slots_may_agree(slice_of(cases[i].a), slice_of(cases[i].b)),
                         cases[i].agree);
        assert_int_equal(profile_slots_may_agree(slice_of(cases[i].b), slice_of(cases[i].a)),
                         cases[i].agree);
    }
}

#define TASKS "System.Threading.Tasks."

static void awaiting_unwraps_one_task(void **state)
{
    static const struct {
        const char *awaited, *declared;
        bool agree;
    } cases[] = {
        {"int64(int32)", TASKS "Task`1<int64>(int32)", true},
        {"instance void()", "instance " TASKS "ValueTask()", true},
        {"generic !!0[](!!0)", "generic " TASKS "ValueTask`1<!!0[]>(!!0)", true},
        {TASKS "Task()", TASKS "Task`1<" TASKS "Task>()", true},
        {"class A.B", "class " TASKS "Task`1<class A.B>", true},
        {"void()", TASKS "Task`1<" TASKS "Task>()", false},
        {"void()", "instance " TASKS "Task()", false},
        {"void()", TASKS "TaskFactory()", false},
        {"int64()", TASKS "Task`1<int64>[]()", false},
        {"int64[]()", TASKS "Task`1<int64>()", false},
        {"int64(bool)", TASKS "Task`1<int64>(int32)", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(
            method_signature_is_awaited(slice_of(cases[i].awaited), slice_of(cases[i].declared)),
            cases[i].agree);
}

static void moments_are_read_in_utc(void **state)
{
    int64_t moment = 0;
    assert_true(provenance_parse_moment("1970-01-02", &moment));
    assert_int_equal(moment, 86400);
    assert_true(provenance_parse_moment("1970-01-02 01:30:05.250 +0130", &moment));
    assert_int_equal(moment, 86405);
    assert_false(provenance_parse_moment("2023-02-29", &moment));
    assert_false(provenance_parse_moment("2023-02-28T25:00", &moment));
    assert_false(provenance_parse_moment("2023-02-28x", &moment));
    assert_true(provenance_moment_of_version("1.0.0") == NO_MOMENT);
    assert_true(provenance_moment_of_version("1.0.0-build.12999.1") == NO_MOMENT);
}

static void a_loop_is_solved_from_two_counters(void **state)
{
    /* 0: nop. 1: ldarg.0, brtrue.s 1. 4: ret */
    static const uint8_t code[] = {0x00, 0x02, 0x2D, 0xFD, 0x2A};
    Names *names = names_new();
    Profile *profile = profile_new(names, FORM_MIBC);
    profile_add_method(profile, (ProfileMethod){0});
    profile_add_record(profile, KIND_EDGE_32, 1, 1);
    profile_add_value(profile, 70);
    profile_add_record(profile, KIND_EDGE_32, 4, 0);
    profile_add_value(profile, 10);
    profile_finish(profile);
    FlowGraph graph = {0};
    Estimates counts = {0};
    assert_false(flow_build(&graph, &(MethodIl){code, .size = 3}));
    assert_true(flow_build(&graph, &(MethodIl){code, .size = sizeof code}));
    assert_true(flow_solve(&graph, profile, profile->methods.items, &counts));
    assert_int_equal(counts.count, 4);
    for (size_t i = 0; i < counts.count; i++)
        assert_true(counts.items[i].value ==
                    (graph.edges.items[i].from == graph.edges.items[i].to ? 70 : 10));
    ARRAY_FREE(counts);
    flow_free(&graph);
    profile_free(profile);
    names_free(names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fisher_agrees_with_counting_tables),
        cmocka_unit_test(signatures_lose_what_some_form_lacks),
        cmocka_unit_test(a_short_name_may_be_a_nested_type),
        cmocka_unit_test(awaiting_unwraps_one_task),
        cmocka_unit_test(moments_are_read_in_utc),
        cmocka_unit_test(a_loop_is_solved_from_two_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
