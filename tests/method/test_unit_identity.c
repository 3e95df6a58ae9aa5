#include "model/method/identity.h"
#include "tests/support/unit.h"

static void expect(const char *a, const char *b, Identity identity)
{
    if (method_identity(slice_of(a), slice_of(b)) != identity ||
        method_identity(slice_of(b), slice_of(a)) != identity)
        fail_msg("%s against %s", a, b);
}

static void forms_spell_one_method_differently(void **state)
{
    expect("N.T.M(Outer.Key, int)", "N.T.M(Key, int)", IDENTITY_SAME);
    expect("N.T.M(Dictionary<string, A<int>.Key>[])", "N.T.M(Dictionary<string, Key>[])",
           IDENTITY_SAME);
    expect("N.T.M(ref Outer.Key)", "N.T.M(ref Key)", IDENTITY_SAME);
    expect("N.T.First<int>(M0[])", "N.T.First(M0[])", IDENTITY_SAME);
    expect("N.T.<Main>$(string[])", "N.T.<Main>$(string[])", IDENTITY_SAME);
}

static void a_form_that_says_less_may_mean_it(void **state)
{
    expect("N.T.M", "N.T.M(int)", IDENTITY_POSSIBLE);
    expect("N.List.Add(T0)", "N.List<int>.Add(int)", IDENTITY_POSSIBLE);
    expect("N.T.First(int[])", "N.T.First(M0[])", IDENTITY_POSSIBLE);
    expect("N.T.M(byref, ptr)", "N.T.M(ref Key, byte*)", IDENTITY_POSSIBLE);
    expect("N.T.M(int, ushort, byte)", "N.T.M(Unit, char, bool)", IDENTITY_POSSIBLE);
}

static void overloads_and_instantiations_differ(void **state)
{
    expect("N.T.M(int)", "N.T.M(uint)", IDENTITY_OTHER);
    expect("N.T.M(int)", "N.T.M(int, int)", IDENTITY_OTHER);
    expect("N.T.M()", "N.T.M(int)", IDENTITY_OTHER);
    expect("N.T.M(int)", "N.T.M(ref int)", IDENTITY_OTHER);
    expect("N.T.M(int[])", "N.T.M(int[,])", IDENTITY_OTHER);
    expect("N.T.M(int)", "N.T.M(List<int>)", IDENTITY_OTHER);
    expect("N.T.M(List<int>)", "N.T.M(List<Unit>)", IDENTITY_OTHER);
    expect("N.Box<int>.Lid.Open()", "N.Box<long>.Lid.Open()", IDENTITY_OTHER);
    expect("N.T.First<int>(M0[])", "N.T.First<long>(M0[])", IDENTITY_OTHER);
    expect("N.A.Lid.Open()", "N.B.Lid.Open()", IDENTITY_OTHER);
    expect("N.T.<Main>(string[])", "N.T.<Run>(string[])", IDENTITY_OTHER);
}

static void broken_names_are_only_text(void **state)
{
    static const char *const names[] = {"",    ")",       "(",       ">",   "<>",
                                        "a>(", "a.b(<<<", "a(>.>.)", "(,,)"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        expect(names[i], names[i], IDENTITY_SAME);
        expect(names[i], "N.T.M(int)", IDENTITY_OTHER);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forms_spell_one_method_differently),
        cmocka_unit_test(a_form_that_says_less_may_mean_it),
        cmocka_unit_test(overloads_and_instantiations_differ),
        cmocka_unit_test(broken_names_are_only_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
