#include "model/core/pattern.h"

#include <string.h>

static inline char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* Moves `text` past the first occurrence of `part`. */
static bool skip_past(Slice *text, Slice part)
{
    char first = lower(part.data[0]);
    for (size_t at = 0; at + part.len <= text->len; at++) {
        if (lower(text->data[at]) != first)
            continue;
        size_t same = 1;
        while (same < part.len && lower(text->data[at + same]) == lower(part.data[same]))
            same++;
        if (same == part.len) {
            *text = slice_from(*text, at + same);
            return true;
        }
    }
    return false;
}

bool pattern_matches(const char *pattern, Slice text)
{
    while (*pattern) {
        Slice part = {pattern, strcspn(pattern, "*")};
        if (part.len && !skip_past(&text, part))
            return false;
        pattern += part.len ? part.len : 1;
    }
    return true;
}
