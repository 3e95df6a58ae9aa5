/* Walks JSON of any length, and parses only one value of it at a time. */
#pragma once

#include "loaders/io/json.h"
#include "loaders/io/line_reader.h"

enum { JSON_LARGEST_ITEM_MIB = 64, JSON_MOST_VALUES_IN_ITEM = 2 * 1000 * 1000 };

typedef struct {
    bool failed; /* the error is set, and every later call does nothing */
    bool is_cut; /* it failed only because the text ends */

    LineReader *lines;
    Error *error;
    Slice block;
    JsonPlace place, value_place;
    Text closers; /* of the objects and arrays that were entered */
    bool at_first, at_value;
    Text key, text;
    JsonDocument value;
} JsonStream;

/* Borrows both. The stream stands before the outermost value. */
JsonStream json_stream_open(LineReader *lines, Error *error);
/* Checks that nothing follows that value, and frees the stream. False if it has failed. */
bool json_stream_close(JsonStream *stream);

/* Goes into the next value if it opens with this bracket. Call json_stream_next until it ends. */
bool json_stream_enter(JsonStream *stream, char bracket);
/* Moves to the next item or member, past one that was not read. False after the last. */
bool json_stream_next(JsonStream *stream);
bool json_stream_at(const JsonStream *stream, const char *key);
/* Parses the next value, which is valid until the next call. NULL once the stream has failed. */
const cJSON *json_stream_value(JsonStream *stream);
/* Fails the stream at the start of the last value, unless it has failed. Returns false. */
PRINTF_LIKE(2, 3) bool json_stream_refuse(JsonStream *stream, const char *format, ...);
