#include "loaders/io/line_reader.h"

#include <stdio.h>
#include <string.h>

#include "model/core/array.h"

enum { LONGEST_CHARACTER = 4, SCAN_WINDOW = 512, BLOCK_BYTES = 64 * 1024, DOS_END_OF_FILE = 0x1A };

static void take(LineReader *reader, size_t count)
{
    Slice text = slice_until(reader->unread, count);
    reader->unread = slice_from(reader->unread, count);
    if (reader->encoding == ENCODING_UTF8) {
        reader->taken += count;
        if (reader->source)
            source_skip(reader->source, count);
        return;
    }
    /* Offsets are the file's: two bytes a character, or four for one that has four here. */
    for (const uint8_t *at = (const uint8_t *)text.data; count-- > 0; at++)
        reader->taken += *at >= 0xF0 ? 4 : (*at & 0xC0) != 0x80 ? 2 : 0;
}

static size_t decode(LineReader *reader, Slice bytes)
{
    Text *decoded = &reader->decoded;
    if (reader->unread.len)
        memmove(decoded->data, reader->unread.data, reader->unread.len);
    text_truncate(decoded, reader->unread.len);
    size_t used = encoding_convert(bytes, false, reader->encoding, ENCODING_UTF8, decoded);
    reader->unread = text_slice(decoded);
    return used;
}

static bool has_bytes(LineReader *reader, size_t count)
{
    Source *source = reader->source;
    for (size_t used = 1; reader->unread.len < count && source && used;) {
        if (reader->encoding == ENCODING_UTF8)
            return (reader->unread = source_peek(source, count)).len >= count;
        used = decode(reader, source_peek(source, LONGEST_CHARACTER));
        source_skip(source, used);
    }
    return reader->unread.len >= count;
}

LineReader line_reader_open(Source *source)
{
    Slice bytes = source_peek(source, LONGEST_CHARACTER);
    Slice text = bytes;
    Encoding encoding = encoding_take_mark(&text);
    source_skip(source, bytes.len - text.len);
    return (LineReader){
        .encoding = encoding, .source = source, .unread = {"", 0}, .taken = source->offset};
}

LineReader line_reader_of_bytes(Slice bytes)
{
    Slice text = bytes;
    LineReader reader = {.encoding = encoding_take_mark(&text), .unread = {"", 0}};
    reader.taken = bytes.len - text.len;
    if (reader.encoding == ENCODING_UTF8)
        reader.unread = text;
    else
        decode(&reader, text);
    return reader;
}

void line_reader_free(LineReader *reader)
{
    text_free(&reader->decoded);
    text_free(&reader->cleaned);
}

/* 0 past the end. */
static int byte_at(LineReader *reader, size_t at)
{
    return has_bytes(reader, at + 1) ? (uint8_t)reader->unread.data[at] : 0;
}

/* Moves `at` to a CR or LF and returns true, or moves it past some bytes that hold neither. */
static bool scan_for_end(LineReader *reader, size_t *at)
{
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
    if (byte_at(reader, at) == '\n')
        return 1;
    int second = byte_at(reader, at + 1);
    return second == '\r' && byte_at(reader, at + 2) == '\n' ? 3 : second == '\n' ? 2 : 1;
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
    while (!ended && len <= longest && has_bytes(reader, len + 1))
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
    *line = without_paste_marks(reader, slice_until(reader->unread, len));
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
    *block = slice_until(reader->unread, BLOCK_BYTES);
    take(reader, block->len);
    return block->len > 0;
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
