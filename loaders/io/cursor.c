#include "loaders/io/cursor.h"

#include "loaders/io/encoding.h"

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
        encoding_add_utf16(out, (Slice){(const char *)bytes, 2 * units});
}

Slice cursor_utf8(Cursor *c)
{
    size_t left = cursor_left(c);
    size_t len = left ? strnlen((const char *)c->data + c->pos, left) : 0;
    return slice_until(cursor_slice(c, len + 1), len);
}

NameId cursor_utf16_name(Cursor *c, Names *names)
{
    Text text = {0};
    cursor_utf16(c, &text);
    NameId name = names_intern(names, text_slice(&text));
    text_free(&text);
    return name;
}

uint32_t cursor_compressed(Cursor *c)
{
    uint32_t value = cursor_u8(c);
    unsigned more = value < 0x80 ? 0 : value < 0xC0 ? 1 : 3;
    value &= more == 0 ? 0x7F : more == 1 ? 0x3F : 0x1F;
    while (more-- > 0)
        value = value << 8 | cursor_u8(c);
    return value;
}
