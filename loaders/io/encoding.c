#include "loaders/io/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/core/array.h"

static const struct {
    const char *name, *mark, *replacement;
    size_t unit;
} encodings[] = {
    [ENCODING_UTF8] = {"UTF-8", "\xef\xbb\xbf", "\xef\xbf\xbd", 1},
    [ENCODING_UTF16_LE] = {"UTF-16LE", "\xff\xfe", "\xfd\xff", 2},
    [ENCODING_UTF16_BE] = {"UTF-16BE", "\xfe\xff", "\xff\xfd", 2},
};

Encoding encoding_take_mark(Slice *bytes)
{
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        if (slice_take_prefix(bytes, encodings[i].mark))
            return (Encoding)i;
    return ENCODING_UTF8;
}

size_t encoding_convert(Slice bytes, bool is_whole, Encoding from, Encoding to, Text *out)
{
    iconv_t converter = iconv_open(encodings[to].name, encodings[from].name);
    if ((intptr_t)converter == -1) {
        fputs("clrlens: iconv cannot convert UTF-16; install the C library's gconv modules\n",
              stderr);
        exit(2);
    }
    char *next = (char *)bytes.data;
    size_t left = bytes.len;
    while (left) {
        size_t room = 2 * left;
        char *end = text_room(out, room);
        int problem = iconv(converter, &next, &left, &end, &room) == (size_t)-1 ? errno : 0;
        text_truncate(out, (size_t)(end - out->data));
        if (!problem || (problem == EINVAL && !is_whole))
            break;
        text_add(out, encodings[to].replacement);
        next += MIN(left, encodings[from].unit);
        left -= MIN(left, encodings[from].unit);
    }
    iconv_close(converter);
    return bytes.len - left;
}

Slice encoding_decode(Slice bytes, Text *storage)
{
    Encoding encoding = encoding_take_mark(&bytes);
    if (encoding != ENCODING_UTF8) {
        encoding_convert(bytes, false, encoding, ENCODING_UTF8, storage);
        bytes = text_slice(storage);
    }
    /* A tool that keeps the mark as text writes a second one before it. */
    while (slice_starts(bytes, encodings[ENCODING_UTF8].mark))
        encoding_take_mark(&bytes);
    return bytes;
}

/* Rundown is mostly short names in ASCII. Through iconv, they treble the work of ranking a trace.
 */
void encoding_add_utf16(Text *out, Slice units)
{
    char *end = text_room(out, units.len / 2);
    size_t at = 0;
    for (; at + 1 < units.len && (uint8_t)units.data[at] < 0x80 && !units.data[at + 1]; at += 2)
        *end++ = units.data[at];
    text_truncate(out, (size_t)(end - out->data));
    if (at < units.len)
        encoding_convert(slice_from(units, at), true, ENCODING_UTF16_LE, ENCODING_UTF8, out);
}

/* glibc reads GCONV_PATH once. It must not reach a child, whose C library may be of another age. */
void encoding_use_modules(const char *folder)
{
    if (!folder || getenv("GCONV_PATH"))
        return;
    setenv("GCONV_PATH", folder, true);
    encoding_convert(slice_of(""), true, ENCODING_UTF16_LE, ENCODING_UTF8, NULL);
    unsetenv("GCONV_PATH");
}

bool encoding_lacks_mark(Slice head)
{
    enum { TELLING_BYTES = 16 };
    bool alternates = head.len >= TELLING_BYTES;
    for (size_t i = 1; alternates && i < TELLING_BYTES; i++)
        alternates = !head.data[i] != !head.data[i - 1];
    return alternates;
}
