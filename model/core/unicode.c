#include "model/core/unicode.h"

#include <string.h>

static bool is_surrogate(uint32_t code)
{
    return code >= 0xD800 && code <= 0xDFFF;
}

uint32_t utf8_next(Slice *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text->data;
    uint32_t code = bytes[0];
    size_t len = 1;
    if (code >= 0x80) {
        len = code >= 0xF0 ? 4 : code >= 0xE0 ? 3 : 2;
        bool valid = code >= 0xC2 && code <= 0xF4 && len <= text->len;
        code &= 0xFFU >> (len + 1);
        for (size_t i = 1; valid && i < len; i++) {
            valid = (bytes[i] & 0xC0) == 0x80;
            code = code << 6 | (bytes[i] & 0x3FU);
        }
        if (!valid || code < smallest[len] || code > 0x10FFFF || is_surrogate(code)) {
            code = REPLACEMENT_CHARACTER;
            len = 1;
        }
    }
    text->data += len;
    text->len -= len;
    return code;
}

static char *encode(char *out, uint32_t code)
{
    static const uint8_t lead[] = {0, 0xC0, 0xE0, 0xF0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(lead[following] | code >> (6 * following));
    while (following-- > 0)
        *out++ = (char)(0x80 | (code >> (6 * following) & 0x3F));
    return out;
}

void utf8_add(Text *out, uint32_t code)
{
    char *end = encode(text_room(out, 4), code);
    text_truncate(out, (size_t)(end - out->data));
}

static uint32_t unit_at(const uint8_t *bytes, size_t index, bool big_endian)
{
    return (uint32_t)bytes[2 * index + big_endian] | (uint32_t)bytes[2 * index + !big_endian] << 8;
}

/* Of four little-endian units. */
static bool are_ascii(const uint8_t *bytes)
{
    static const uint8_t beyond_ascii[] = {0x80, 0xFF, 0x80, 0xFF, 0x80, 0xFF, 0x80, 0xFF};
    uint64_t four = 0;
    uint64_t mask = 0;
    memcpy(&four, bytes, sizeof four);
    memcpy(&mask, beyond_ascii, sizeof mask);
    return !(four & mask);
}

void utf8_add_utf16(Text *out, const uint8_t *bytes, size_t units, bool big_endian)
{
    char *end = text_room(out, units * 3);
    size_t i = 0;
    for (; !big_endian && i + 4 <= units && are_ascii(bytes + 2 * i); i += 4)
        for (size_t j = 0; j < 4; j++)
            *end++ = (char)bytes[2 * (i + j)];
    for (; i < units; i++) {
        uint32_t code = unit_at(bytes, i, big_endian);
        if (code < 0x80) {
            *end++ = (char)code;
            continue;
        }
        if (is_surrogate(code)) {
            uint32_t low = i + 1 < units ? unit_at(bytes, i + 1, big_endian) : 0;
            bool paired = code < 0xDC00 && low >= 0xDC00 && low <= 0xDFFF;
            code =
                paired ? 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00) : REPLACEMENT_CHARACTER;
            i += paired;
        }
        end = encode(end, code);
    }
    text_truncate(out, (size_t)(end - out->data));
}

bool unicode_is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}
