/* Every export cut at every offset, and in UTF-16 at many: it loads or is refused with a reason. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>
#include <glob.h>

#include "loaders/format.h"
#include "model/trace/trust.h"

static size_t fill_from_bytes(Source *source, uint8_t *into, size_t room)
{
    Slice *rest = source->context;
    /* Odd little reads, as from a pipe, put boundaries inside lines and characters. */
    Slice part = slice_until(*rest, MIN(room, 37U));
    memcpy(into, part.data, part.len);
    *rest = slice_from(*rest, part.len);
    if (!part.len)
        source->state = SOURCE_ENDED;
    return part.len;
}

/* The total weight, or -1 when the bytes are refused. */
static double load_bytes(const Format *format, Slice bytes)
{
    Source source = {.fill = fill_from_bytes, .context = &bytes};
    Input *input = xcalloc(1, sizeof *input);
    Loading loading = {.source = &source, .names = names_new(), .input = input};
    Error error = {""};
    double weight = -1;
    if (format->load(&loading, &error)) {
        trust_assess(input);
        weight = measure_total(input->trace->ranked);
        assert_true(weight >= 0);
        for (size_t i = 0; i < input->trace->ranked->samples.count; i++)
            assert_int_not_equal(input->trace->ranked->samples.stack[i], EMPTY_STACK);
    } else {
        assert_non_null(strchr(error.message, ';'));
    }
    input_free(input);
    names_free(loading.names);
    source_close(&source);
    return weight;
}

static Text read_fixture(const char *path, bool as_utf16)
{
    Text text = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    text_add(&text, as_utf16 ? "\xff\xfe" : "");
    for (int c; (c = fgetc(file)) != EOF;) {
        text_add_char(&text, (char)c);
        if (as_utf16)
            text_add_char(&text, 0);
    }
    fclose(file);
    return text;
}

/* Returns the weight of the whole file. */
static double cut_fixture(const char *path, bool as_utf16)
{
    Text text = read_fixture(path, as_utf16);
    double weight = -1;
    for (size_t len = text.len % (as_utf16 ? 7 : 1); len <= text.len; len += as_utf16 ? 7 : 1) {
        /* A copy of the exact size, so that the sanitizers see a read past its end. */
        char *copy = xmalloc(len, 1);
        memcpy(copy, text_str(&text), len);
        const Format *format = format_recognise((Slice){copy, len});
        weight = format ? load_bytes(format, (Slice){copy, len}) : -1;
        free(copy);
    }
    text_free(&text);
    return weight;
}

static void every_cut_loads_or_is_refused(void **state)
{
    glob_t fixtures;
    assert_int_equal(glob("tests/fixtures/exports/*", 0, NULL, &fixtures), 0);
    for (size_t i = 0; i < fixtures.gl_pathc; i++) {
        double weight = cut_fixture(fixtures.gl_pathv[i], false);
        assert_true(weight > 0);
        assert_true(cut_fixture(fixtures.gl_pathv[i], true) == weight);
    }
    globfree(&fixtures);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_cut_loads_or_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
