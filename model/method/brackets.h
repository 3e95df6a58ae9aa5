/* Finds the parts of a name whose brackets, of any kind, nest. */
#pragma once

#include <limits.h>

#include "model/core/text.h"

static inline int nesting_step(char c)
{
    static const signed char steps[UCHAR_MAX + 1] = {
        ['<'] = 1, ['['] = 1, ['('] = 1, ['>'] = -1, [']'] = -1, [')'] = -1};
    return steps[(unsigned char)c];
}

/* The first of one or two `stops` outside any brackets, or the length. */
static inline size_t find_outside(Slice text, const char *stops)
{
    char stop = stops[0];
    char other_stop = stops[stops[1] != 0];
    int depth = 0;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.data[at];
        if ((c == stop || c == other_stop) && depth <= 0)
            return at;
        depth += nesting_step(c);
    }
    return text.len;
}

/* Where the bracket that ends the text opens, or the length. */
static inline size_t last_group_start(Slice text)
{
    int depth = 0;
    for (size_t at = text.len; at-- > 0;) {
        depth += nesting_step(text.data[at]);
        if (depth >= 0)
            return at + 1 < text.len ? at : text.len;
    }
    return text.len;
}

static inline Slice inside_group(Slice text, size_t start)
{
    return slice_from(slice_until(text, text.len - 1), start + 1);
}

/* Takes the first item off a list with commas. */
static inline Slice next_item(Slice *list)
{
    size_t end = find_outside(*list, ",");
    Slice item = slice_until(*list, end);
    *list = slice_from(*list, end + 1);
    return slice_trim(item);
}
