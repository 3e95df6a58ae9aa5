#include "model/core/unicode.h"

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
        if (!valid || code < smallest[len] || code > 0x10FFFF ||
            (code >= 0xD800 && code <= 0xDFFF)) {
            code = REPLACEMENT_CHARACTER;
            len = 1;
        }
    }
    text->data += len;
    text->len -= len;
    return code;
}

void utf8_add(Text *out, uint32_t code)
{
    static const uint8_t lead[] = {0, 0xC0, 0xE0, 0xF0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char *end = text_room(out, 4);
    *end++ = (char)(lead[following] | code >> (6 * following));
    while (following-- > 0)
        *end++ = (char)(0x80 | (code >> (6 * following) & 0x3F));
    text_truncate(out, (size_t)(end - out->data));
}

bool unicode_is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}
