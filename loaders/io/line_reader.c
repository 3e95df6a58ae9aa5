#include "loaders/io/line_reader.h"

#include <stdio.h>
#include <string.h>

#include "model/core/array.h"
#include "model/core/unicode.h"

enum { SNIFFED_BYTES = 256, SCAN_WINDOW = 512, BLOCK_BYTES = 64 * 1024, DOS_END_OF_FILE = 0x1A };

static void take(LineReader *reader, size_t count)
{
    reader->unread.data += count;
    reader->unread.len -= count;
    reader->taken += count;
    if (reader->source)
        source_skip(reader->source, count);
}

static bool has_bytes(LineReader *reader, size_t count)
{
    if (reader->unread.len < count && reader->source)
        reader->unread = source_peek(reader->source, count);
    return reader->unread.len >= count;
}

/* Without a mark, UTF-16 shows in the zero half of each Latin character. */
static void detect_encoding(LineReader *reader)
{
    has_bytes(reader, SNIFFED_BYTES);
    Slice head = slice_until(reader->unread, SNIFFED_BYTES);
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < head.len; i++)
        zeros[i % 2] += head.data[i] == 0;
    bool marked = slice_starts(head, "\xff\xfe") || slice_starts(head, "\xfe\xff");
    if (marked ? head.data[0] == '\xff' : zeros[1] > head.len / 4 && zeros[0] <= head.len / 32)
        reader->encoding = ENCODING_UTF16_LE;
    else if (marked || (zeros[0] > head.len / 4 && zeros[1] <= head.len / 32))
        reader->encoding = ENCODING_UTF16_BE;
    take(reader, marked ? 2 : slice_starts(head, "\xef\xbb\xbf") ? 3 : 0);
}

LineReader line_reader_open(Source *source)
{
    LineReader reader = {.source = source, .unread = {"", 0}, .taken = source->offset};
    detect_encoding(&reader);
    return reader;
}

LineReader line_reader_of_bytes(Slice bytes)
{
    LineReader reader = {.unread = bytes};
    detect_encoding(&reader);
    return reader;
}

void line_reader_free(LineReader *reader)
{
    text_free(&reader->decoded);
    text_free(&reader->cleaned);
}

static size_t unit_size(const LineReader *reader)
{
    return reader->encoding == ENCODING_UTF8 ? 1 : 2;
}

/* The code unit at a byte offset, or 0 past the end. */
static unsigned unit_at(LineReader *reader, size_t at)
{
    if (!has_bytes(reader, at + unit_size(reader)))
        return 0;
    const uint8_t *bytes = (const uint8_t *)reader->unread.data + at;
    if (reader->encoding == ENCODING_UTF8)
        return bytes[0];
    bool big_endian = reader->encoding == ENCODING_UTF16_BE;
    return bytes[big_endian] | (unsigned)bytes[!big_endian] << 8;
}

/* Moves `at` to a CR or LF and returns true, or moves it past some bytes that hold neither. */
static bool scan_for_end(LineReader *reader, size_t *at)
{
    if (reader->encoding != ENCODING_UTF8) {
        unsigned unit = unit_at(reader, *at);
        bool found = unit == '\n' || unit == '\r';
        *at += found ? 0 : 2;
        return found;
    }
    /* A window keeps the search for an LF short in a file that has only CRs. */
    const char *start = reader->unread.data + *at;
    size_t window = MIN(reader->unread.len - *at, (size_t)SCAN_WINDOW);
    const char *feed = memchr(start, '\n', window);
    const char *end = memchr(start, '\r', feed ? (size_t)(feed - start) : window);
    end = end ? end : feed;
    *at += end ? (size_t)(end - start) : window;
    return end != NULL;
}

/* CR CR LF is what a second conversion makes of CRLF. */
static size_t line_end_size(LineReader *reader, size_t at)
{
    size_t unit = unit_size(reader);
    if (unit_at(reader, at) == '\n')
        return unit;
    unsigned second = unit_at(reader, at + unit);
    if (second == '\r' && unit_at(reader, at + 2 * unit) == '\n')
        return 3 * unit;
    return second == '\n' ? 2 * unit : unit;
}

static Slice decode(LineReader *reader, size_t len)
{
    if (reader->encoding == ENCODING_UTF8)
        return (Slice){reader->unread.data, len};
    text_clear(&reader->decoded);
    utf8_add_utf16(&reader->decoded, (const uint8_t *)reader->unread.data, len / 2,
                   reader->encoding == ENCODING_UTF16_BE);
    return text_slice(&reader->decoded);
}

static bool is_digit_at(Slice text, size_t at)
{
    return at < text.len && text.data[at] >= '0' && text.data[at] <= '9';
}

/* The length of the terminal colour code at the start of the text, or 0. */
static size_t colour_code_size(Slice text)
{
    size_t end = 2;
    while (is_digit_at(text, end) || (end < text.len && text.data[end] == ';'))
        end++;
    return slice_starts(text, "\x1b[") && end < text.len && text.data[end] == 'm' ? end + 1 : 0;
}

/* A copy from a terminal brings colour codes, and one from a web page or a mail brings no-break
 * spaces. One between digits is a thousands mark, and stays. */
static Slice without_paste_marks(LineReader *reader, Slice line)
{
    if (!memchr(line.data, 0x1B, line.len) && !memchr(line.data, 0xC2, line.len))
        return line;
    text_clear(&reader->cleaned);
    for (size_t at = 0; at < line.len;) {
        size_t code = line.data[at] == 0x1B ? colour_code_size(slice_from(line, at)) : 0;
        bool is_space = slice_starts(slice_from(line, at), "\xc2\xa0") &&
                        !(at && is_digit_at(line, at - 1) && is_digit_at(line, at + 2));
        if (!code)
            text_append(&reader->cleaned, is_space ? " " : line.data + at, 1);
        at += code ? code : 1U + is_space;
    }
    return text_slice(&reader->cleaned);
}

bool line_reader_next(LineReader *reader, Slice *line)
{
    const size_t longest = (size_t)LONGEST_LINE_MIB << 20;
    size_t len = 0;
    bool ended = false;
    while (!ended && len <= longest && has_bytes(reader, len + unit_size(reader)))
        ended = scan_for_end(reader, &len);
    reader->too_long = len > longest;
    if (reader->too_long)
        return false;
    if (!ended && (len == 0 || (len == 1 && reader->unread.data[0] == DOS_END_OF_FILE) ||
                   (reader->source && reader->source->state != SOURCE_ENDED)))
        return false;
    size_t end_size = ended ? line_end_size(reader, len) : 0;
    reader->number++;
    reader->offset = reader->taken;
    reader->unended = !ended;
    *line = without_paste_marks(reader, decode(reader, len));
    take(reader, len + end_size);
    return true;
}

bool line_reader_next_filled(LineReader *reader, Slice *line)
{
    while (line_reader_next(reader, line)) {
        for (size_t at = line->len; at > 0; at--)
            if (line->data[at - 1] != ' ' && line->data[at - 1] != '\t')
                return true;
        reader->unended = false;
    }
    return false;
}

bool line_reader_next_block(LineReader *reader, Slice *block)
{
    has_bytes(reader, BLOCK_BYTES);
    size_t len = MIN(reader->unread.len, (size_t)BLOCK_BYTES);
    len -= len % unit_size(reader);
    bool splits_pair = unit_size(reader) == 2 && len > 2 && unit_at(reader, len - 2) >> 10 == 0x36;
    len -= splits_pair ? 2 : 0;
    *block = decode(reader, len);
    take(reader, len);
    return len > 0;
}

bool line_reader_check(const LineReader *reader, Error *error)
{
    return !reader->too_long ||
           line_error(error, reader->number + 1,
                      "longer than %d MiB, which is the limit; check that the file is text and "
                      "kept its line ends",
                      LONGEST_LINE_MIB);
}

bool line_error(Error *error, uint64_t line, const char *format, ...)
{
    char cause[sizeof error->message];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return error_set(error, "line %llu: %.900s", (unsigned long long)line, cause);
}
