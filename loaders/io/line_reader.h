/* Text as people save it: UTF-8, or UTF-16 with a byte-order mark, and with LF, CRLF or CR between
 * the lines. Everything comes out as UTF-8. */
#pragma once

#include "loaders/io/encoding.h"
#include "loaders/io/source.h"

enum { LONGEST_LINE_MIB = 16 };

typedef struct {
    uint64_t number; /* of the current line, from 1 */
    uint64_t offset; /* where the current line starts in the source */
    bool unended;    /* the current line is the last, and has no line end */
    bool too_long;   /* reading stopped at a line above the limit */
    Encoding encoding;

    Source *source; /* NULL when reading bytes in memory */
    Slice unread;   /* what has been peeked and not yet taken */
    uint64_t taken;
    Text decoded, cleaned;
} LineReader;

/* Each borrows its argument. */
LineReader line_reader_open(Source *source);
LineReader line_reader_of_bytes(Slice bytes);
void line_reader_free(LineReader *reader);

/* The next line without its end, colour codes and no-break spaces, valid until the next call. False
 * when there is no more. What is left of a line when a packed source is cut is not returned. */
bool line_reader_next(LineReader *reader, Slice *line);
/* The same, passing over lines that hold only blanks. */
bool line_reader_next_filled(LineReader *reader, Slice *line);
/* The next run of text, for a format that is not made of lines. */
bool line_reader_next_block(LineReader *reader, Slice *block);
/* False, with the error set, if reading stopped at the limit and not at the end. */
bool line_reader_check(const LineReader *reader, Error *error);

/* Sets "line N: ..." and returns false. */
PRINTF_LIKE(3, 4) bool line_error(Error *error, uint64_t line, const char *format, ...);
/* The two arguments of a "%.*s" that quotes the start of some text in a message. */
#define EXCERPT(slice) (int)((slice).len < 60 ? (slice).len : 60), (slice).data
