#include "model/core/array.h"
#include "model/method/name.h"
#include "model/method/source_name.h"
#include "tests/support/unit.h"

typedef struct {
    const char *raw, *spelled;
} Case;

static NameParts spell(const char *raw, Text *out)
{
    RawMethodName name = method_name_split(slice_of(raw));
    text_clear(out);
    return method_name_spell(out, &name);
}

static void names_read_as_in_csharp(void **state)
{
    const Case cases[] = {
        {"A.B::M(int32,class System.String[],unsigned int8&,void*)",
         "A.B.M(int, string[], ref byte, void*)"},
        {"A.List`1[System.__Canon]::Add(!0)", "A.List<__Canon>.Add(__Canon)"},
        {"A.Outer`1+Inner`1[System.Int32,A.C+D]::M(!1,!0[],!!0)",
         "A.Outer<int>.Inner<C.D>.M(C.D, int[], M0)"},
        {"A.B::M(value class System.Span`1<class A.Pair`2<wchar,float64>>)",
         "A.B.M(Span<Pair<char, double>>)"},
        {"A.B::M(valuetype [System.Runtime]System.ReadOnlySpan`1<uint8>,valuetype A.B/C&)",
         "A.B.M(ReadOnlySpan<byte>, ref B.C)"},
        {"A.B::M(required_modifier System.Runtime.InteropServices.InAttribute value class A.S&)",
         "A.B.M(ref S)"},
        {"A.B::M(int,unsigned int,native int,int32[0...,0...])",
         "A.B.M(nint, nuint, nint, int[,])"},
        {"A.B::M(fnptr void(int32,int32),bool)", "A.B.M(delegate*, bool)"},
        {"A.G`1[[System.Int64, System.Private.CoreLib]].M()", "A.G<long>.M()"},
        {"A.B+<>c::<Main>b__0_0()", "A.B.<>c.<Main>b__0_0()"},
        {"A.B+<Load>d__3`1[System.Int32]::MoveNext()", "A.B.<Load>d__3<int>.MoveNext()"},
        {"A.B::M(pMT: 00007FFE79D7D188<pMT: 00007FFE79D7D000>,bool)", "A.B.M(?, bool)"},
        {"A.B..ctor(bool)", "A.B..ctor(bool)"},
        {"<Module>::.cctor()", "<Module>..cctor()"},
        {"A.B.NoSignature", "A.B.NoSignature"},
    };
    Text text = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        spell(cases[i].raw, &text);
        assert_string_equal(text_str(&text), cases[i].spelled);
    }
    text_free(&text);
}

static void generated_code_reads_as_its_source(void **state)
{
    const Case cases[] = {
        {"A.B+<Load>d__5::MoveNext()", "A.B.Load [state machine]"},
        {"A.B+<>c::<Total>b__3_0(int32)", "A.B.Total [lambda]"},
        {"A.B`1+<>c__DisplayClass1_0[System.Int32]::<Total>b__0()", "A.B<int>.Total [lambda]"},
        {"A.B::<Total>b__4_0()", "A.B.Total [lambda]"},
        {"A.B+<>c+<<Total>b__0_0>d::MoveNext()", "A.B.Total [lambda]"},
        {"A.B::<Parse>g__Step|2_0(int32)", "A.B.Parse.Step(int)"},
        {"Program::<Main>$(class System.String[])", "Program.Main(string[])"},
        {"Program+<<Main>$>d__0::MoveNext()", "Program.Main [state machine]"},
        {"Interop+Sys::<Read>g____PInvoke|9_0(int32)", "Interop.Sys.Read(int)"},
        {"A.List`1[A.B+<>c]::Add(!0)", ""},
        {"A.B+<>c::.cctor()", ""},
        {"A.B+Enumerator::MoveNext()", ""},
    };
    Text name = {0};
    Text source = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        NameParts parts = spell(cases[i].raw, &name);
        text_clear(&source);
        assert_int_equal(source_name_spell(&source, text_slice(&name), parts, &parts),
                         *cases[i].spelled != 0);
        assert_string_equal(text_str(&source), cases[i].spelled);
    }
    text_free(&name);
    text_free(&source);
}

static void parameters_match_only_when_asked(void **state)
{
    Text text = {0};
    NameParts parts = spell("A.List`1[System.Int32]::Add(class B.Reader)", &text);
    assert_false(method_name_matches("Reader", text_slice(&text), parts));
    assert_true(method_name_matches("Add(*Reader", text_slice(&text), parts));
    assert_true(method_name_matches("List.Add", text_slice(&text), parts));
    assert_true(method_name_matches("List<int>.Add", text_slice(&text), parts));
    assert_false(method_name_matches("List<long>.Add", text_slice(&text), parts));
    text_free(&text);
}

static void endless_nesting_gives_a_short_name(void **state)
{
    Text raw = {0};
    Text text = {0};
    text_add(&raw, "A.B::M(");
    text_repeat(&raw, "G`1<", 5000);
    text_repeat(&raw, ">", 5000);
    text_add(&raw, ")");
    spell(text_str(&raw), &text);
    assert_in_range(text.len, 10, 200);
    text_free(&raw);
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_read_as_in_csharp),
        cmocka_unit_test(generated_code_reads_as_its_source),
        cmocka_unit_test(parameters_match_only_when_asked),
        cmocka_unit_test(endless_nesting_gives_a_short_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
