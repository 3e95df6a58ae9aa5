#include "tests/support/unit.h"
#include "tui/wrap.h"

/* Frees the lines. */
static void assert_wrapped(Lines *lines, int width, const char *expected)
{
    Lines wrapped = {0};
    Text text = {0};
    wrap_lines(lines, 0, lines->lines.count, width, CHARSET_ASCII, &wrapped);
    for (size_t i = 0; i < wrapped.lines.count; i++) {
        lines_text(&wrapped, i, &text);
        text_add(&text, "|");
    }
    assert_string_equal(text_str(&text), expected);
    text_free(&text);
    lines_free(&wrapped);
    lines_free(lines);
}

static void a_value_goes_on_below_itself(void **state)
{
    Lines lines = {0};
    lines_add_fact(&lines, "Cause", "one two three four");
    assert_wrapped(&lines, 22, "Cause    one two three|         four|");
}

static void a_number_keeps_its_unit(void **state)
{
    Lines lines = {0};
    lines_add(&lines, TONE_PLAIN, "It now takes 279 ns a call.");
    assert_wrapped(&lines, 17, "It now takes|279 ns a call.|");
}

static void only_a_word_longer_than_a_row_is_split(void **state)
{
    Lines lines = {0};
    lines_add(&lines, TONE_PLAIN, "abcdefgh, ");
    ARRAY_LAST(lines.lines).hang = 1;
    lines_extend(&lines, TONE_BAD, "slower");
    assert_wrapped(&lines, 12, "abcdefgh, | slower|");
    lines_add(&lines, TONE_PLAIN, "a 0123456789abcdef");
    assert_wrapped(&lines, 12, "a 0123456789|  abcdef|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_goes_on_below_itself),
        cmocka_unit_test(a_number_keeps_its_unit),
        cmocka_unit_test(only_a_word_longer_than_a_row_is_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
