#include <locale.h>

#include "tests/support/unit.h"
#include "views/page/display.h"

static void assert_shown(const char *text, Charset charset, int width, const char *expected)
{
    Text shown = {0};
    display_add(&shown, slice_of(text), charset);
    display_shorten_name(&shown, width, charset);
    assert_string_equal(text_str(&shown), expected);
    assert_in_range(display_width(text_slice(&shown)), 0, width);
    text_free(&shown);
}

static void controls_are_spelled_out(void **state)
{
    assert_shown("a\033[2J\xc2\x9b\n", CHARSET_UTF8, 80, "a\\x1b[2J\\u009b\\x0a");
    assert_shown("caf\u00e9 \u2588", CHARSET_ASCII, 80, "caf\\u00e9 #");
}

static void names_lose_what_matters_least(void **state)
{
    const char *name = "Cache<string>.Find(string, int)";
    assert_shown(name, CHARSET_UTF8, 31, name);
    assert_shown(name, CHARSET_UTF8, 24, "Cache<string>.Find(str…)");
    assert_shown(name, CHARSET_UTF8, 18, "Cache<string>.Find");
    assert_shown(name, CHARSET_UTF8, 12, "Cache.Find");
    assert_shown(name, CHARSET_ASCII, 7, "Ca~Find");
}

static void wide_characters_take_two_cells(void **state)
{
    assert_int_equal(display_width(slice_of("注文a")), 5);
    assert_int_equal(display_head(slice_of("注文a"), 3).len, 3);
    assert_shown("注文注文注文", CHARSET_UTF8, 7, "注…注文");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_are_spelled_out),
        cmocka_unit_test(names_lose_what_matters_least),
        cmocka_unit_test(wide_characters_take_two_cells),
    };
    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
