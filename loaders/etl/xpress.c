#include "loaders/etl/xpress.h"

#include "loaders/io/cursor.h"
#include "model/core/array.h"

enum { NO_NIBBLE = -1, SHORTEST_MATCH = 3 };

/* Each step's largest value is an escape to the next. Two lengths share the nibbles of a byte. */
static inline size_t long_match_length(Cursor *in, int *spare_nibble)
{
    size_t length = (size_t)*spare_nibble;
    if (*spare_nibble == NO_NIBBLE) {
        uint8_t pair = cursor_u8(in);
        length = pair & 15;
        *spare_nibble = pair >> 4;
    } else {
        *spare_nibble = NO_NIBBLE;
    }
    if (length < 15)
        return length + 10;
    if ((length = cursor_u8(in)) < 255)
        return length + 25;
    length = cursor_u16(in);
    return (length ? length : cursor_u32(in)) + SHORTEST_MATCH;
}

static inline void copy_match(uint8_t *to, size_t distance, size_t length)
{
    const uint8_t *from = to - distance;
    if (distance >= 16) {
        for (size_t i = 0; i < length; i += 16)
            memcpy(to + i, from + i, 16);
    } else if (distance >= 8) {
        for (size_t i = 0; i < length; i += 8)
            memcpy(to + i, from + i, 8);
    } else {
        for (size_t i = 0; i < length; i++)
            to[i] = from[i];
    }
}

bool xpress_unpack(const uint8_t *packed, size_t packed_size, uint8_t *out, size_t wanted)
{
    const uint64_t exhausted = (uint64_t)1 << 63;
    Cursor in = cursor_on(packed, packed_size);
    uint64_t flags = exhausted; /* from the top bit down, then a 1 that marks their end */
    int spare_nibble = NO_NIBBLE;
    for (size_t done = 0; done < wanted;) {
        if (flags == exhausted)
            flags = (uint64_t)cursor_u32(&in) << 32 | (uint64_t)1 << 31;
        size_t literals = (size_t)__builtin_clzll(flags);
        flags <<= literals;
        literals = MIN(literals, wanted - done);
        const uint8_t *bytes = cursor_take(&in, literals);
        if (!bytes)
            return false;
        memcpy(out + done, bytes, 32);
        done += literals;
        if (flags == exhausted || done == wanted)
            continue;
        flags <<= 1;
        unsigned match = cursor_u16(&in);
        size_t distance = (match >> 3) + 1;
        size_t length =
            (match & 7) < 7 ? (match & 7) + SHORTEST_MATCH : long_match_length(&in, &spare_nibble);
        if (in.failed || distance > done)
            return false;
        length = MIN(length, wanted - done);
        copy_match(out + done, distance, length);
        done += length;
    }
    return true;
}
