#include "loaders/io/cursor.h"

#include "model/core/unicode.h"

void cursor_utf16(Cursor *c, Text *out)
{
    size_t most = cursor_left(c) / 2;
    size_t units = 0;
    /* Four at a time, until the borrow of a subtraction shows that one of them is 0. */
    for (uint64_t four = 0; units + 4 <= most; units += 4) {
        memcpy(&four, c->data + c->pos + 2 * units, sizeof four);
        if ((four - 0x0001000100010001U) & ~four & 0x8000800080008000U)
            break;
    }
    while (units < most && (c->data[c->pos + 2 * units] | c->data[c->pos + 2 * units + 1]))
        units++;
    const uint8_t *bytes = cursor_take(c, 2 * units + 2);
    if (bytes && out)
        utf8_add_utf16(out, bytes, units, false);
}

Slice cursor_utf8(Cursor *c)
{
    size_t left = cursor_left(c);
    size_t len = left ? strnlen((const char *)c->data + c->pos, left) : 0;
    return slice_until(cursor_slice(c, len + 1), len);
}
