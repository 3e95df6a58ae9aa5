/* Reads little-endian fields. After an overrun every read gives zero, so a record needs one
 * check, at its end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "model/core/names.h"

typedef struct {
    const uint8_t *data;
    size_t size, pos;
    bool failed;
} Cursor;

static inline Cursor cursor_on(const void *data, size_t size)
{
    return (Cursor){.data = data, .size = size};
}

static inline size_t cursor_left(const Cursor *c)
{
    return c->failed ? 0 : c->size - c->pos;
}

/* NULL after an overrun. */
static inline const uint8_t *cursor_take(Cursor *c, uint64_t n)
{
    if (c->failed || n > c->size - c->pos) { /* pos + n could wrap */
        c->failed = true;
        return NULL;
    }
    if (!n && !c->pos) /* an empty cursor may have no data to add to */
        return c->data;
    c->pos += (size_t)n;
    return c->data + (c->pos - (size_t)n);
}

/* The next n bytes as a cursor of their own. */
static inline Cursor cursor_part(Cursor *c, uint64_t n)
{
    const uint8_t *data = cursor_take(c, n);
    return data ? cursor_on(data, (size_t)n) : (Cursor){.data = c->data, .failed = true};
}

/* A cursor on what follows `offset`. */
static inline Cursor cursor_from(Cursor whole, uint64_t offset)
{
    whole.pos = 0;
    cursor_take(&whole, offset);
    return cursor_part(&whole, cursor_left(&whole));
}

static inline Cursor cursor_at(Slice bytes, uint64_t offset)
{
    return cursor_from(cursor_on(bytes.data, bytes.len), offset);
}

static inline uint64_t cursor_uint(Cursor *c, size_t bytes)
{
    const uint8_t *data = cursor_take(c, bytes);
    uint64_t value = 0;
    if (!data)
        return 0;
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    memcpy(&value, data, bytes);
#else
    while (bytes-- > 0)
        value = value << 8 | data[bytes];
#endif
    return value;
}

static inline uint8_t cursor_u8(Cursor *c)
{
    return (uint8_t)cursor_uint(c, 1);
}

static inline uint16_t cursor_u16(Cursor *c)
{
    return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(Cursor *c)
{
    return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(Cursor *c)
{
    return cursor_uint(c, 8);
}

/* LEB128. */
static inline uint64_t cursor_varint(Cursor *c)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 70 && c->pos < c->size && !c->failed; shift += 7) {
        uint8_t byte = c->data[c->pos++];
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    c->failed = true;
    return 0;
}

static inline Slice cursor_slice(Cursor *c, uint64_t len)
{
    const uint8_t *data = cursor_take(c, len);
    return data ? (Slice){(const char *)data, (size_t)len} : (Slice){"", 0};
}

/* Bytes that end in a 0, without it. */
Slice cursor_utf8(Cursor *c);
/* UTF-16LE that ends in a 0 unit, appended as UTF-8. `out` may be NULL, to skip it. */
void cursor_utf16(Cursor *c, Text *out);
NameId cursor_utf16_name(Cursor *c, Names *names); /* the same, interned */
/* One, two or four bytes, big-endian, as in ECMA-335's blobs and CodeView's annotations. */
uint32_t cursor_compressed(Cursor *c);
