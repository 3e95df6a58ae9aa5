#include "loaders/etl/xpress.h"

#include "loaders/io/cursor.h"
#include "model/core/array.h"

enum { NO_NIBBLE = -1, SHORTEST_MATCH = 3 };

/* The slack makes it safe to read a whole item first, and to check the position after it. */
static inline size_t take(const uint8_t **at, size_t bytes)
{
    Cursor cursor = cursor_on(*at, bytes);
    *at += bytes;
    return (size_t)cursor_uint(&cursor, bytes);
}

/* Each step's largest value is an escape to the next. Two lengths share the nibbles of a byte. */
static inline size_t long_match_length(const uint8_t **at, int *spare_nibble)
{
    bool needs_pair = *spare_nibble == NO_NIBBLE;
    int pair = **at;
    size_t length = (size_t)(needs_pair ? pair & 15 : *spare_nibble);
    *spare_nibble = needs_pair ? pair >> 4 : NO_NIBBLE;
    *at += needs_pair;
    if (length < 15)
        return length + 10;
    if ((length = take(at, 1)) < 255)
        return length + 25;
    length = take(at, 2);
    return (length ? length : take(at, 4)) + SHORTEST_MATCH;
}

static inline void copy_match(uint8_t *to, size_t distance, size_t length)
{
    const uint8_t *from = to - distance;
    if (distance >= 16) {
        memcpy(to, from, 16);
        memcpy(to + 16, from + 16, 16);
        for (size_t i = 32; i < length; i += 16)
            memcpy(to + i, from + i, 16);
        return;
    }
    /* A short period repeats at each of its multiples, so one of them leaves room for a word. */
    static const uint8_t widened[] = {0, 8, 8, 9, 8, 10, 12, 14};
    size_t done = 0;
    if (distance < 8) {
        for (; done < 8; done++)
            to[done] = from[done];
        distance = widened[distance];
    }
    for (; done < length; done += 8)
        memcpy(to + done, to + done - distance, 8);
}

bool xpress_unpack(const uint8_t *packed, size_t packed_size, uint8_t *out, size_t wanted)
{
    const uint64_t exhausted = (uint64_t)1 << 63;
    const uint8_t *end = packed + packed_size;
    const uint8_t *at = packed;
    uint64_t flags = exhausted; /* from the top bit down, then a 1 that marks their end */
    int spare_nibble = NO_NIBBLE;
    size_t done = 0;
    while (done < wanted && at <= end) {
        if (flags == exhausted)
            flags = (uint64_t)take(&at, 4) << 32 | (uint64_t)1 << 31;
        size_t literals = (size_t)__builtin_clzll(flags);
        memcpy(out + done, at, 32);
        if (done + literals >= wanted)
            return at + (wanted - done) <= end;
        at += literals;
        done += literals;
        flags <<= literals;
        if (flags == exhausted)
            continue;
        flags <<= 1;
        size_t match = take(&at, 2);
        size_t distance = (match >> 3) + 1;
        size_t length =
            (match & 7) < 7 ? (match & 7) + SHORTEST_MATCH : long_match_length(&at, &spare_nibble);
        if (distance > done)
            return false;
        copy_match(out + done, distance, MIN(length, wanted - done));
        done += length;
    }
    return at <= end;
}
