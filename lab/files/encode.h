/* Appends the fields that a Cursor reads. */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

static inline void encode_uint(Text *out, uint64_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        text_add_char(out, (char)(value >> (8 * i)));
}

static inline void encode_varint(Text *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        text_add_char(out, (char)(value | 0x80));
    text_add_char(out, (char)value);
}

/* A varint length, then the bytes. */
static inline void encode_counted(Text *out, Slice bytes)
{
    encode_varint(out, bytes.len);
    if (bytes.len)
        text_add_slice(out, bytes);
}
