#include "views/page/display.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "model/core/array.h"
#include "model/core/unicode.h"
#include "model/method/name.h"

static const struct {
    uint32_t code;
    char stand_in;
} glyphs[] = {
    {U'█', '#'}, {U'▓', '%'}, {U'▒', '='}, {U'░', '-'}, {U'·', '.'}, {U'›', '>'},
    {U'…', '~'}, {U'─', '-'}, {U'│', '|'}, {U'▼', 'v'}, {U'▲', '^'}, {U'▶', '>'},
    {U'→', '>'}, {U'×', 'x'}, {U'Δ', 'd'}, {U'±', '~'}, {U'▏', '|'}, {U'▁', '_'},
    {U'▂', '.'}, {U'▃', ':'}, {U'▄', '-'}, {U'▅', '='}, {U'▆', '+'}, {U'▇', '*'},
};

void charset_follow_environment(void)
{
    setlocale(LC_CTYPE, "");
    /* The user's own would also change letter case: in Turkish, I is not the capital of i. */
    setlocale(LC_CTYPE, charset_of_locale() == CHARSET_UTF8 ? "C.UTF-8" : "C");
}

Charset charset_of_locale(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? CHARSET_UTF8 : CHARSET_ASCII;
}

static char stand_in_for(uint32_t code)
{
    for (size_t i = 0; i < COUNT_OF(glyphs); i++)
        if (glyphs[i].code == code)
            return glyphs[i].stand_in;
    return 0;
}

void display_add(Text *out, Slice text, Charset charset)
{
    while (text.len) {
        size_t plain = 0;
        while (plain < text.len && text.data[plain] >= ' ' && text.data[plain] <= '~')
            plain++;
        text_append(out, text.data, plain);
        text = slice_from(text, plain);
        if (!text.len)
            return;
        uint32_t code = utf8_next(&text);
        if (charset == CHARSET_UTF8 && !unicode_is_control(code))
            utf8_add(out, code);
        else if (stand_in_for(code))
            text_add_char(out, stand_in_for(code));
        else
            text_printf(out,
                        code < 0x80      ? "\\x%02x"
                        : code < 0x10000 ? "\\u%04x"
                                         : "\\U%08x",
                        code);
    }
}

static int next_width(Slice *text)
{
    uint32_t code = utf8_next(text);
    int width = code < 0x80 ? 1 : wcwidth((wchar_t)code);
    return width < 0 ? 1 : width;
}

int display_width(Slice text)
{
    int width = 0;
    while (text.len)
        width += next_width(&text);
    return width;
}

Slice display_head(Slice text, int width)
{
    Slice rest = text;
    for (Slice next = rest; next.len && (width -= next_width(&next)) >= 0;)
        rest = next;
    return slice_until(text, text.len - rest.len);
}

static const char *ellipsis(Charset charset)
{
    return charset == CHARSET_UTF8 ? "…" : "~";
}

static bool fits(const Text *text, int width)
{
    return display_head(text_slice(text), width).len == text->len;
}

void display_clip(Text *text, int width, Charset charset)
{
    if (fits(text, width))
        return;
    text_truncate(text, display_head(text_slice(text), width - 1).len);
    text_add(text, width > 0 ? ellipsis(charset) : "");
}

void display_shorten_name(Text *text, int width, Charset charset)
{
    if (fits(text, width))
        return;
    Slice name = text_slice(text);
    Slice path = slice_ends(name, ")") ? slice_until(name, slice_find(name, "(")) : name;
    if (path.len < name.len && display_width(path) + 3 <= width) {
        display_clip(text, width - 1, charset);
        text_add_char(text, ')');
        return;
    }
    Text shorter = {0};
    if (display_width(path) > width)
        method_name_without_arguments(&shorter, path);
    else
        text_add_slice(&shorter, path);
    Slice whole = text_slice(&shorter);
    int excess = display_width(whole) - width;
    text_clear(text);
    if (excess <= 0) {
        text_add_slice(text, whole);
    } else if (width > 0) {
        int head = (width - 1) / 3;
        text_add_slice(text, display_head(whole, head));
        text_add(text, ellipsis(charset));
        text_add_slice(text, slice_from(whole, display_head(whole, head + excess + 1).len));
        display_clip(text, width, charset);
    }
    text_free(&shorter);
}
