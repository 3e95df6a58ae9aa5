#include "loaders/io/encoding.h"
#include "model/core/array.h"
#include "model/core/map.h"
#include "model/core/names.h"
#include "model/core/number.h"
#include "model/core/pattern.h"
#include "model/core/sort.h"
#include "model/core/unicode.h"
#include "tests/support/unit.h"

static void patterns_are_substrings_with_wildcards(void **state)
{
    Slice name = slice_of("System.Text.Json.Utf8JsonReader.Read");
    assert_true(pattern_matches("utf8jsonREADER", name));
    assert_true(pattern_matches("Text*Reader*d", name));
    assert_true(pattern_matches("**", name));
    assert_false(pattern_matches("Reader*Text", name));
    assert_false(pattern_matches("Read.", name));
    assert_false(pattern_matches("x", slice_of("")));
}

static void shares_never_round_to_all_or_nothing(void **state)
{
    assert_string_equal(show_share(0).text, "0.0%");
    assert_string_equal(show_share(0.0001).text, "<0.1%");
    assert_string_equal(show_share(0.124).text, "12.4%");
    assert_string_equal(show_share(0.9999).text, ">99.9%");
    assert_string_equal(show_share(1).text, "100.0%");
}

static void numbers_are_shown_for_people(void **state)
{
    assert_string_equal(show_count(1234567).text, "1,234,567");
    assert_string_equal(show_count(-1000).text, "-1,000");
    assert_string_equal(show_count(12.5).text, "12.5");
    assert_string_equal(show_ratio(33971.6).text, "33,972");
    assert_string_equal(show_duration(999.6e6).text, "1.00 s");
    assert_string_equal(show_duration(41.2e6).text, "41.2 ms");
    assert_string_equal(show_bytes(812).text, "812 B");
    assert_string_equal(show_counted(1, "method").text, "1 method");
    assert_string_equal(show_counted(2, "process").text, "2 processes");
    assert_string_equal(show_exact(0.1).text, "0.1");
    assert_string_equal(show_exact(0.1 + 0.2).text, "0.30000000000000004");
}

static void typed_numbers_are_read_whole_or_refused(void **state)
{
    double fraction = 0;
    int64_t ns = 0;
    assert_true(parse_percent("2.5%", &fraction) && fraction == 0.025);
    assert_true(parse_duration("1.5s", &ns) && ns == 1500000000);
    assert_true(parse_duration("20", &ns) && ns == 20000000);
    const char *const bad[] = {"", "nan", "inf", "0x10", "-1", "1,5", "3 apples", "1e999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(parse_percent(bad[i], &fraction));
        assert_false(parse_duration(bad[i], &ns));
    }
}

static int by_last_digit(const void *context, uint32_t a, uint32_t b)
{
    return COMPARE(a % 10, b % 10);
}

static void sorting_keeps_ties_in_order(void **state)
{
    uint32_t *ids = sort_new_ids(1000, by_last_digit, NULL);
    for (uint32_t i = 0; i < 1000; i++)
        assert_int_equal(ids[i], i % 100 * 10 + i / 100);
    free(ids);
}

static void maps_and_names_survive_growth(void **state)
{
    Map map = {0};
    Names *names = names_new();
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 1; i <= 5000; i++) {
            assert_int_equal(map_get(&map, map_pair(i, 0)), round ? i : NO_ID);
            map_put(&map, map_pair(i, 0), i);
            assert_int_equal(names_intern(names, slice_of(show_count(i).text)), i);
        }
    }
    assert_string_equal(names_text(names, 1234), "1,234");
    map_free(&map);
    names_free(names);
}

static void bad_utf8_reads_as_replacement(void **state)
{
    const char *const bad[] = {"\x80", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        Slice text = slice_of(bad[i]);
        assert_int_equal(utf8_next(&text), REPLACEMENT_CHARACTER);
    }
    Slice emoji = slice_of("\xf0\x9f\x98\x80");
    assert_int_equal(utf8_next(&emoji), 0x1F600);
    assert_int_equal(emoji.len, 0);
}

static void utf16_pairs_and_lone_surrogates(void **state)
{
    const uint8_t units[] = {0xE9, 0, 0x3D, 0xD8, 0x00, 0xDE, 0x3D, 0xD8, 'a', 0};
    Text text = {0};
    encoding_add_utf16(&text, (Slice){(const char *)units, sizeof units});
    assert_string_equal(text_str(&text), "\u00e9\U0001F600\uFFFDa");
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_are_substrings_with_wildcards),
        cmocka_unit_test(shares_never_round_to_all_or_nothing),
        cmocka_unit_test(numbers_are_shown_for_people),
        cmocka_unit_test(typed_numbers_are_read_whole_or_refused),
        cmocka_unit_test(sorting_keeps_ties_in_order),
        cmocka_unit_test(maps_and_names_survive_growth),
        cmocka_unit_test(bad_utf8_reads_as_replacement),
        cmocka_unit_test(utf16_pairs_and_lone_surrogates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
