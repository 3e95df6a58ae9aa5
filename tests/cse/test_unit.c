#include <string.h>

#include "model/cse/instructions.h"
#include "model/cse/listing.h"
#include "model/cse/search.h"
#include "tests/support/unit.h"

enum { LONGEST = 12 };

static size_t longest_shared(const char *a, const char *b)
{
    size_t table[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; a[i]; i++)
        for (size_t j = 0; b[j]; j++)
            table[i + 1][j + 1] =
                a[i] == b[j] ? table[i][j] + 1 : MAX(table[i][j + 1], table[i + 1][j]);
    return table[strlen(a)][strlen(b)];
}

static void a_diff_is_shortest_and_holds_both_texts(void **state)
{
    uint32_t seed = 1;
    for (int trial = 0; trial < 2000; trial++) {
        char texts[2][LONGEST + 1] = {""};
        Slices lines[2] = {{0}};
        for (int side = 0; side < 2; side++) {
            for (size_t i = 0; i < LONGEST && (seed = seed * 1664525 + 1013904223) >> 28; i++) {
                texts[side][i] = (char)('a' + (seed >> 16) % 4);
                ARRAY_PUSH(lines[side], (Slice){&texts[side][i], 1});
            }
        }
        DiffLines diff = {0};
        Text rebuilt[2] = {{0}};
        size_t same = 0;
        line_diff(&lines[0], &lines[1], &diff);
        for (size_t i = 0; i < diff.count; i++) {
            same += diff.items[i].sign == ' ';
            for (int side = 0; side < 2; side++)
                if (diff.items[i].sign != "+-"[side])
                    text_add_slice(&rebuilt[side], diff.items[i].text);
        }
        assert_int_equal(same, longest_shared(texts[0], texts[1]));
        for (int side = 0; side < 2; side++) {
            assert_string_equal(text_str(&rebuilt[side]), texts[side]);
            text_free(&rebuilt[side]);
            ARRAY_FREE(lines[side]);
        }
        ARRAY_FREE(diff);
    }
}

/* Every mask that was compiled gave the default's code. A budget of 2 ends the search at 96. */
static CseStandingKind standing_after_duplicates(unsigned width, uint64_t masks)
{
    CseResults *results = cse_results_new();
    CseBenchmark *benchmark = cse_add_benchmark(results, "B");
    results->budget = 2;
    for (uint64_t mask = 0; mask < masks; mask++) {
        CseExperiment *experiment = cse_add_experiment(benchmark, mask, NO_ID);
        experiment->compiled = true;
        experiment->code = (CseCode){.performed = mask, .offered = cse_low_bits(width)};
        experiment->state = mask ? CSE_DUPLICATE : CSE_DONE;
    }
    CseStandingKind kind = cse_standing(results, benchmark, &results->arena).kind;
    cse_results_free(results);
    return kind;
}

static void masks_that_were_never_tried_leave_a_search_unsure(void **state)
{
    assert_int_equal(standing_after_duplicates(6, 64), STANDING_NO_WIN);
    assert_int_equal(standing_after_duplicates(7, 96), STANDING_UNSURE);
}

/* The default takes 700 to 1300 ns in turn, and mask 0 the same, times the ratio. */
static CseStepKind step_after_brief_trial(size_t launches, double ratio)
{
    CseResults *results = cse_results_new();
    CseBenchmark *benchmark = cse_add_benchmark(results, "B");
    benchmark->threshold = 0.02;
    benchmark->rules = (CseRules){1, 8, 0.01};
    for (uint64_t mask = 2; mask--;) {
        CseExperiment *experiment = cse_add_experiment(benchmark, mask, NO_ID);
        experiment->state = CSE_DONE;
        ARRAY_PUSH(experiment->launches, (CseLaunch){"host", 1000, 0});
    }
    CseExperiment *best = &ARRAY_LAST(benchmark->experiments);
    best->trial_was_brief = true;
    for (size_t i = 0; i < launches; i++) {
        double time = 700 + 600 * (double)i / (double)(launches - 1);
        ARRAY_PUSH(best->rematch_default, (CseLaunch){"host", time, 0});
        ARRAY_PUSH(best->rematch, (CseLaunch){"host", time * ratio, 0});
    }
    assert_int_not_equal(cse_rematch_outcome(benchmark, 1), OUTCOME_WIN);
    CseStepKind kind = cse_next_step(benchmark, 2).kind;
    cse_results_free(results);
    return kind;
}

static void whole_launches_are_spent_only_on_a_win_in_sight(void **state)
{
    assert_int_equal(step_after_brief_trial(4, 0.95), STEP_TRIAL);
    assert_int_equal(step_after_brief_trial(4, 0.3), STEP_REMATCH);
    assert_int_equal(step_after_brief_trial(4, 3), STEP_NONE);
    assert_int_equal(step_after_brief_trial(24, 0.95), STEP_REMATCH);
    assert_int_equal(step_after_brief_trial(24, 1), STEP_NONE);
}

static void a_listings_method_is_spelled_as_in_c_sharp(void **state)
{
    static const char *const cases[][2] = {
        {"K:Hot(int[],int,int):long", "K.Hot(int[], int, int)"},
        {"N.Outer+Inner:.ctor(ubyte,byte[]):this", "N.Outer.Inner..ctor(byte, sbyte[])"},
        {"System.Collections.Generic.List`1[int]:Add(int):this",
         "System.Collections.Generic.List<int>.Add(int)"},
        {"N:Alloc[byte](System.String):byte[][]", "N.Alloc(string)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text name = {0};
        listing_spell_method(slice_of(cases[i][0]), &name);
        assert_string_equal(text_str(&name), cases[i][1]);
        text_free(&name);
    }
}

static void assert_saves(const char *without, const char *with, const char *saved, size_t removed,
                         size_t added)
{
    Arena arena = {0};
    CseCodeChange change = cse_instructions_between(slice_of(without), slice_of(with), &arena);
    assert_string_equal(change.saved, saved);
    assert_int_equal(change.removed.count, removed);
    assert_int_equal(change.added.count, added);
    arena_free(&arena);
}

static void registers_copies_and_spills_are_not_what_a_cse_saves(void **state)
{
    assert_saves(
        "L1:\n idiv edx:eax, esi\n add r8d, dword ptr [rdi+0x08]\n idiv edx:eax, esi\n"
        " mov ecx, dword ptr [rdi+0x08]\n idiv edx:eax, esi\n call [M:Log(double):double]\n",
        "L1:\n push rbx\n mov ebx, dword ptr [rdi+0x08]\n idiv edx:eax, r9d\n mov r11d, eax\n"
        " mov dword ptr [rbp-0x2C], eax\n add r10d, ebx\n",
        "2 idiv, load, call M:Log", 4, 2);
}

static void a_hoisted_instruction_is_saved_in_any_layout(void **state)
{
    static const char plain[] = "L1:\n xor eax, eax\nL2:\n vsqrtsd xmm1, xmm0\n dec edi\n"
                                " jne SHORT L2\nL3:\n ret\n";
    static const char hoisted[] = "L1:\n xor eax, eax\n vsqrtsd xmm2, xmm0\nL2:\n dec edi\n"
                                  " jne SHORT L2\nL3:\n ret\n";
    static const char exit_first[] = "L1:\n xor eax, eax\n jmp L3\nL2:\n ret\nL3:\n"
                                     " vsqrtsd xmm1, xmm0\n dec edi\n je L2\nL4:\n jmp L3\n";
    assert_saves(plain, hoisted, "vsqrtsd", 1, 1);
    assert_saves(exit_first, hoisted, "vsqrtsd", 1, 1);
    assert_saves(exit_first, plain, "", 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_diff_is_shortest_and_holds_both_texts),
        cmocka_unit_test(masks_that_were_never_tried_leave_a_search_unsure),
        cmocka_unit_test(whole_launches_are_spent_only_on_a_win_in_sight),
        cmocka_unit_test(a_listings_method_is_spelled_as_in_c_sharp),
        cmocka_unit_test(registers_copies_and_spills_are_not_what_a_cse_saves),
        cmocka_unit_test(a_hoisted_instruction_is_saved_in_any_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
