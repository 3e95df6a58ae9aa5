#include "loaders/io/json_stream.h"

#include <stdio.h>

enum { END_OF_TEXT = -1 };

/* How far the search for the end of a value has come. */
typedef struct {
    size_t depth;
    bool in_string, escaped, ended;
} Extent;

JsonStream json_stream_open(LineReader *lines, Error *error)
{
    if (lines->source)
        lines->source->is_json = true;
    return (JsonStream){.lines = lines, .error = error, .place = {1, 1}, .at_value = true};
}

static bool has_text(JsonStream *stream)
{
    return stream->block.len || line_reader_next_block(stream->lines, &stream->block);
}

static void take(JsonStream *stream, size_t count)
{
    stream->place = json_place_after(stream->place, slice_until(stream->block, count));
    stream->block = slice_from(stream->block, count);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static int peek(JsonStream *stream)
{
    while (has_text(stream)) {
        size_t blanks = 0;
        while (blanks < stream->block.len && is_blank(stream->block.data[blanks]))
            blanks++;
        take(stream, blanks);
        if (stream->block.len)
            return (unsigned char)*stream->block.data;
    }
    return END_OF_TEXT;
}

static bool fail(JsonStream *stream, JsonPlace place, const char *reason)
{
    if (!stream->failed)
        json_refuse(place, reason, stream->error);
    stream->failed = true;
    return false;
}

bool json_stream_refuse(JsonStream *stream, const char *format, ...)
{
    char reason[sizeof stream->error->message];
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    return fail(stream, stream->value_place, reason);
}

static bool fail_here(JsonStream *stream, bool after_comma)
{
    stream->is_cut = peek(stream) == END_OF_TEXT;
    return fail(stream, stream->place,
                stream->is_cut ? JSON_ENDS_EARLY : json_fault_of(stream->block, after_comma));
}

/* How many bytes of the text belong to the string, object or array. */
static size_t extend(Extent *extent, Slice text)
{
    static const bool matters[UINT8_MAX + 1] = {
        ['"'] = 1, ['\\'] = 1, ['{'] = 1, ['}'] = 1, ['['] = 1, [']'] = 1};
    Extent at = *extent;
    size_t len = 0;
    while (len < text.len && !at.ended) {
        for (size_t last = at.escaped ? len : text.len - 1;
             len < last && !matters[(uint8_t)text.data[len]];)
            len++;
        char c = text.data[len++];
        if (at.in_string) {
            at.in_string = at.escaped || c != '"';
            at.escaped = !at.escaped && c == '\\';
        } else {
            at.in_string = c == '"';
            at.depth += (size_t)((c == '{' || c == '[') - (c == '}' || c == ']'));
        }
        at.ended = !at.in_string && !at.depth;
    }
    *extent = at;
    return len;
}

static size_t extend_word(Extent *extent, Slice text)
{
    size_t len = 0;
    while (len < text.len && !is_blank(text.data[len]) && !strchr(",]}/", text.data[len]))
        len++;
    extent->ended = len < text.len;
    return len;
}

const cJSON *json_stream_value(JsonStream *stream)
{
    const size_t most = (size_t)JSON_LARGEST_ITEM_MIB << 20;
    stream->at_value = false;
    if (stream->failed)
        return NULL;
    int first = peek(stream);
    bool is_word = first != '{' && first != '[' && first != '"';
    Extent extent = {0};
    stream->value_place = stream->place;
    text_clear(&stream->text);
    while (!extent.ended && stream->text.len <= most && has_text(stream)) {
        size_t len = (is_word ? extend_word : extend)(&extent, stream->block);
        text_append(&stream->text, stream->block.data, len);
        take(stream, len);
    }
    if (stream->text.len > most) {
        json_stream_refuse(stream,
                           "this value is longer than the limit of %d MiB; check its quotes and "
                           "brackets",
                           JSON_LARGEST_ITEM_MIB);
    } else if (!stream->text.len || (!extent.ended && !extent.depth)) {
        fail_here(stream, false);
    } else {
        JsonParsing parsing = {stream->value_place, JSON_MOST_VALUES_IN_ITEM, .is_item = true};
        stream->failed =
            !json_parse(text_slice(&stream->text), &parsing, &stream->value, stream->error);
        stream->is_cut = parsing.is_cut && !extent.ended;
    }
    return stream->failed ? NULL : stream->value.root;
}

bool json_stream_enter(JsonStream *stream, char bracket)
{
    if (stream->failed || peek(stream) != bracket)
        return false;
    stream->value_place = stream->place;
    take(stream, 1);
    text_add_char(&stream->closers, bracket == '[' ? ']' : '}');
    stream->at_first = true;
    stream->at_value = false;
    return true;
}

static bool read_key(JsonStream *stream)
{
    if (peek(stream) != '"')
        return fail_here(stream, false);
    const char *key = cJSON_GetStringValue(json_stream_value(stream));
    if (!key)
        return false;
    text_clear(&stream->key);
    text_add(&stream->key, key);
    if (peek(stream) != ':')
        return fail_here(stream, false);
    take(stream, 1);
    return true;
}

bool json_stream_next(JsonStream *stream)
{
    if (stream->at_value)
        json_stream_value(stream);
    if (stream->failed)
        return false;
    char closer = stream->closers.data[stream->closers.len - 1];
    bool is_first = stream->at_first;
    stream->at_first = false;
    if (peek(stream) == closer) {
        take(stream, 1);
        text_truncate(&stream->closers, stream->closers.len - 1);
        return false;
    }
    if (!is_first && peek(stream) != ',')
        return fail_here(stream, false);
    take(stream, !is_first);
    if (peek(stream) == closer)
        return fail_here(stream, true);
    stream->at_value = closer == ']' || read_key(stream);
    return stream->at_value;
}

bool json_stream_at(const JsonStream *stream, const char *key)
{
    return slice_is(text_slice(&stream->key), key);
}

bool json_stream_close(JsonStream *stream)
{
    if (stream->at_value)
        json_stream_value(stream);
    if (!stream->failed && peek(stream) != END_OF_TEXT)
        fail(stream, stream->place, JSON_GOES_ON);
    text_free(&stream->closers);
    text_free(&stream->key);
    text_free(&stream->text);
    json_free(&stream->value);
    return !stream->failed;
}
