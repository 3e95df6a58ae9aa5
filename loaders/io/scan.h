/* Small pieces for taking a line of text apart. */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

/* Takes the next run of characters between blanks; empty when there is none. */
Slice scan_word(Slice *text);
/* The same from the end. */
Slice scan_last_word(Slice *text);
/* Each reads the whole text: up to 19 digits, or up to 16 hex digits after an optional 0x. */
bool scan_whole(Slice text, uint64_t *value);
bool scan_hex(Slice text, uint64_t *value);
/* How many of ( [ < { are still open after the text, given how many were open before it. */
size_t scan_open_brackets(Slice text, size_t open);

static inline bool slice_has(Slice text, const char *needle)
{
    return slice_find(text, needle) < text.len;
}
