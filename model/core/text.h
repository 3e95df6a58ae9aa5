/* Text is a growable string that it owns; Slice is a borrowed run of bytes with no final 0. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#include "model/core/arena.h"

typedef struct {
    char *data;
    size_t len, capacity;
} Text;

typedef struct {
    const char *data;
    size_t len;
} Slice;

typedef struct {
    const char *const *items;
    size_t count;
} Strings;

NEVER_NULL const char *text_str(const Text *text); /* valid until the text changes */
Slice text_slice(const Text *text);
void text_truncate(Text *text, size_t len);
void text_clear(Text *text);
void text_free(Text *text);
void text_append(Text *text, const char *bytes, size_t len);
void text_add(Text *text, const char *string);
void text_add_slice(Text *text, Slice slice);
void text_add_char(Text *text, char c);
void text_repeat(Text *text, const char *string, int times);
void text_separate(Text *text, const char *separator); /* adds it unless the text is empty */
void text_replace(Text *text, size_t from, char old, char with); /* each, from that offset on */
/* Room for `len` more bytes, to be claimed with text_truncate. */
NEVER_NULL char *text_room(Text *text, size_t len);
PRINTF_LIKE(2, 3) void text_printf(Text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_vprintf(Text *text, const char *format, va_list args);

/* Inline, so that the length of a literal is known when compiling. Offsets are clamped. */
static inline Slice slice_of(const char *string)
{
    return (Slice){string, strlen(string)};
}

static inline Slice slice_from(Slice slice, size_t start)
{
    start = start < slice.len ? start : slice.len;
    return start ? (Slice){slice.data + start, slice.len - start} : slice;
}

static inline Slice slice_until(Slice slice, size_t end)
{
    return (Slice){slice.data, end < slice.len ? end : slice.len};
}

static inline bool slice_starts(Slice slice, const char *prefix)
{
    size_t len = strlen(prefix);
    return len == 0 || (len <= slice.len && memcmp(slice.data, prefix, len) == 0);
}

static inline bool slice_is(Slice slice, const char *string)
{
    return slice.len == strlen(string) && slice_starts(slice, string);
}

static inline bool slice_take_prefix(Slice *slice, const char *prefix)
{
    bool has = slice_starts(*slice, prefix);
    *slice = slice_from(*slice, has ? strlen(prefix) : 0);
    return has;
}

static inline bool slice_equal(Slice a, Slice b)
{
    return a.len == b.len && (!a.len || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool slice_equal_in_any_case(Slice a, Slice b)
{
    return a.len == b.len && (!a.len || strncasecmp(a.data, b.data, a.len) == 0);
}

static inline bool slice_ends(Slice slice, const char *suffix)
{
    size_t len = strlen(suffix);
    return len <= slice.len && slice_starts(slice_from(slice, slice.len - len), suffix);
}

Slice slice_trim(Slice slice);                      /* without blanks at either end */
size_t slice_find(Slice slice, const char *needle); /* slice.len when absent */
size_t slice_find_last(Slice slice, char c);        /* slice.len when absent */
Slice slice_file_name(Slice path);                  /* after the last / or \ */
/* What comes before the separator, or all; `rest` moves past both. */
Slice slice_take_until(Slice *rest, const char *separator);
