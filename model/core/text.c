#include "model/core/text.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "model/core/array.h"

const char *text_str(const Text *text)
{
    return text->data ? text->data : "";
}

Slice text_slice(const Text *text)
{
    return (Slice){text_str(text), text->len};
}

void text_truncate(Text *text, size_t len)
{
    assert(len == 0 || len < text->capacity);
    text->len = len;
    if (text->data)
        text->data[len] = '\0';
}

void text_clear(Text *text)
{
    text_truncate(text, 0);
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

char *text_room(Text *text, size_t len)
{
    text->data = array_grown(text->data, &text->capacity, text->len + len + 1, 1);
    return text->data + text->len;
}

void text_append(Text *text, const char *bytes, size_t len)
{
    char *end = text_room(text, len);
    if (len)
        memcpy(end, bytes, len);
    text_truncate(text, text->len + len);
}

void text_add(Text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_add_slice(Text *text, Slice slice)
{
    text_append(text, slice.data, slice.len);
}

void text_add_char(Text *text, char c)
{
    text_append(text, &c, 1);
}

void text_repeat(Text *text, const char *string, int times)
{
    for (int i = 0; i < times; i++)
        text_add(text, string);
}

void text_separate(Text *text, const char *separator)
{
    if (text->len)
        text_add(text, separator);
}

void text_vprintf(Text *text, const char *format, va_list args)
{
    enum { USUAL_LENGTH = 128 };
    va_list again;
    va_copy(again, args);
    int len = vsnprintf(text_room(text, USUAL_LENGTH), USUAL_LENGTH + 1, format, args);
    if (len > USUAL_LENGTH)
        vsnprintf(text_room(text, (size_t)len), (size_t)len + 1, format, again);
    va_end(again);
    text_truncate(text, text->len + (size_t)MAX(len, 0));
}

void text_printf(Text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_vprintf(text, format, args);
    va_end(args);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

Slice slice_trim(Slice slice)
{
    while (slice.len && is_blank(slice.data[0]))
        slice = slice_from(slice, 1);
    while (slice.len && is_blank(slice.data[slice.len - 1]))
        slice.len--;
    return slice;
}

size_t slice_find(Slice slice, const char *needle)
{
    for (size_t at = 0; at < slice.len; at++)
        if (slice.data[at] == needle[0] && slice_starts(slice_from(slice, at), needle))
            return at;
    return slice.len;
}

size_t slice_find_last(Slice slice, char c)
{
    for (size_t at = slice.len; at > 0; at--)
        if (slice.data[at - 1] == c)
            return at - 1;
    return slice.len;
}

Slice slice_file_name(Slice path)
{
    size_t start = path.len;
    while (start > 0 && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return slice_from(path, start);
}

void text_replace(Text *text, size_t from, char old, char with)
{
    for (char *at; from < text->len && (at = memchr(text->data + from, old, text->len - from));) {
        *at = with;
        from = (size_t)(at - text->data) + 1;
    }
}

Slice slice_take_until(Slice *rest, const char *separator)
{
    Slice part = slice_until(*rest, slice_find(*rest, separator));
    *rest = slice_from(*rest, part.len + strlen(separator));
    return part;
}
