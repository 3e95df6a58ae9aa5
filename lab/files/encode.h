/* Appends the fields that a Cursor reads. */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

static inline void encode_uint(Text *out, uint64_t value, size_t bytes)
{
    char *room = text_room(out, bytes);
    for (size_t i = 0; i < bytes; i++)
        room[i] = (char)(value >> (8 * i));
    text_truncate(out, out->len + bytes);
}

static inline void encode_varint(Text *out, uint64_t value)
{
    enum { LONGEST = 10 };
    char *room = text_room(out, LONGEST);
    size_t len = 0;
    for (; value >= 0x80; value >>= 7)
        room[len++] = (char)(value | 0x80);
    room[len++] = (char)value;
    text_truncate(out, out->len + len);
}

/* A varint length, then the bytes. */
static inline void encode_counted(Text *out, Slice bytes)
{
    encode_varint(out, bytes.len);
    if (bytes.len)
        text_add_slice(out, bytes);
}
