/* Text in UTF-16, through iconv. A file's byte-order mark says which encoding it has. */
#pragma once

#include "model/core/text.h"

#define ENCODING_MARK_MISSING                                                                      \
    "this looks like UTF-16 with no byte-order mark; save it with the mark, or as UTF-8"

typedef enum { ENCODING_UTF8, ENCODING_UTF16_LE, ENCODING_UTF16_BE } Encoding;

/* Moves past the mark. Without one, text is UTF-8. */
Encoding encoding_take_mark(Slice *bytes);
/* A file's bytes as UTF-8, without the mark. The result may point into `storage`. */
Slice encoding_decode(Slice bytes, Text *storage);
/* Appends the text, with U+FFFD for what is not valid. Unless `is_whole`, a character that is cut
 * at the end is left for the next call. Returns the number of bytes taken. */
size_t encoding_convert(Slice bytes, bool is_whole, Encoding from, Encoding to, Text *out);
void encoding_add_utf16(Text *out, Slice units); /* little-endian, as in the runtime's data */
/* Takes iconv's modules from this folder, unless it is NULL. Call it before setlocale. */
void encoding_use_modules(const char *folder);
/* For naming the cause, once a file has been refused. */
bool encoding_lacks_mark(Slice head);
