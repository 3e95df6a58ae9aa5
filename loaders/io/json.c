#include "loaders/io/json.h"

#include <math.h>
#include <string.h>

#include "loaders/io/encoding.h"
#include "model/core/array.h"
#include "model/core/number.h"

enum { READ_BYTES = 64 * 1024 };

/* cJSON's allocation hooks take no context. An arena spares it a malloc and a free a node. */
static _Thread_local Arena *parsing_into;

static void *allocate(size_t size)
{
    return parsing_into ? arena_alloc(parsing_into, size) : malloc(size);
}

static void release(void *pointer)
{
    if (!parsing_into)
        free(pointer);
}

/* Before any thread starts, since the hooks are global. So is what cJSON_GetErrorPtr gives, which
 * is therefore never used. */
__attribute__((constructor)) static void install_hooks(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}

static Slice past_blanks(Slice text)
{
    while (text.len && *text.data && strchr(" \t\r\n", *text.data))
        text = slice_from(text, 1);
    return text;
}

Slice json_head(Slice bytes, Text *storage)
{
    return past_blanks(encoding_decode(bytes, storage));
}

/* The closing quote of the string that opens at `at`, or text.len. */
static size_t string_end(Slice text, size_t at)
{
    for (at++; at < text.len && text.data[at] != '"';)
        at += text.data[at] == '\\' ? 2 : 1;
    return MIN(at, text.len);
}

static int depth_change(char c)
{
    return (c == '{' || c == '[') - (c == '}' || c == ']');
}

bool json_head_has_key(Slice head, const char *key)
{
    int depth = 1;
    for (size_t at = 1; slice_starts(head, "{") && at < head.len && depth > 0; at++) {
        depth += depth_change(head.data[at]);
        if (head.data[at] != '"')
            continue;
        size_t end = string_end(head, at);
        if (depth == 1 && slice_is(slice_from(slice_until(head, end), at + 1), key) &&
            slice_starts(past_blanks(slice_from(head, end + 1)), ":"))
            return true;
        at = end;
    }
    return false;
}

bool json_bytes_have_key(Slice bytes, const char *key)
{
    Text storage = {0};
    bool has = json_head_has_key(json_head(bytes, &storage), key);
    text_free(&storage);
    return has;
}

/* BenchmarkDotNet writes a number that is not finite as a bare word. It becomes "", padded so that
 * bytes keep their places for the errors. */
static bool mend(char *data, size_t len)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    Slice text = {data, len};
    bool mended = false;
    for (size_t at = 0; at < len; at++) {
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            if (data[at] != words[i][0] || !slice_starts(slice_from(text, at), words[i]))
                continue;
            memset(data + at, ' ', strlen(words[i]));
            memset(data + at, '"', 2);
            mended = true;
        }
        if (data[at] == '"')
            at = string_end(text, at);
    }
    return mended;
}

static int depth_at_end(Slice text)
{
    int depth = 0;
    for (size_t at = 0; at < text.len; at++) {
        depth += depth_change(text.data[at]);
        if (text.data[at] == '"')
            at = string_end(text, at);
    }
    return depth;
}

JsonPlace json_place_after(JsonPlace place, Slice text)
{
    for (const char *feed; text.len && (feed = memchr(text.data, '\n', text.len));) {
        place = (JsonPlace){place.line + 1, 1};
        text = slice_from(text, (size_t)(feed - text.data) + 1);
    }
    /* A report may be one line, so ASCII is counted a word at a time. */
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= text.len; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        if (word & 0x8080808080808080U)
            break;
    }
    for (place.column += at; at < text.len; at++)
        place.column += (text.data[at] & 0xC0) != 0x80;
    return place;
}

bool json_refuse(JsonPlace place, const char *reason, Error *error)
{
    return error_set(error, "line %llu, column %llu: %.900s", (unsigned long long)place.line,
                     (unsigned long long)place.column, reason);
}

/* Editors and .NET's own reader allow the first two, so people write them in plans and studies. */
const char *json_fault_of(Slice rest, bool after_comma)
{
    rest = past_blanks(rest);
    if (slice_starts(rest, "//") || slice_starts(rest, "/*"))
        return "this is not valid JSON, which has no comments; remove the comment";
    if ((slice_starts(rest, "}") || slice_starts(rest, "]")) && after_comma)
        return "this is not valid JSON; remove the comma before the closing bracket";
    return "this is not valid JSON; fix it here, or export it again";
}

static bool refuse_at(Slice text, size_t offset, const JsonParsing *parsing, const char *reason,
                      Error *error)
{
    return json_refuse(json_place_after(parsing->start, slice_until(text, offset)), reason, error);
}

static bool explain_failure(Slice text, size_t offset, JsonParsing *parsing, Error *error)
{
    if (encoding_lacks_mark(text))
        return error_set(error, ENCODING_MARK_MISSING);
    if (depth_at_end(slice_until(text, offset)) >= JSON_DEEPEST) {
        Error limit;
        error_set(&limit, "the JSON is nested deeper than the limit of %d levels; export it again",
                  JSON_DEEPEST);
        return refuse_at(text, offset, parsing, limit.message, error);
    }
    /* cJSON stops at the start of the token that is cut, or at the last byte. */
    Slice rest = slice_from(text, offset + 1);
    bool in_last_string =
        offset > 0 && text.data[offset - 1] == '"' && string_end(text, offset - 1) == text.len;
    bool in_last_word = slice_find(rest, "}") == rest.len && slice_find(rest, "]") == rest.len;
    parsing->is_cut = depth_at_end(text) > 0 && (in_last_string || in_last_word);
    if (parsing->is_cut)
        return refuse_at(text, text.len, parsing, JSON_ENDS_EARLY, error);
    /* For a key without its quote, it stops one byte late. */
    Slice before = slice_trim(slice_until(text, offset ? offset - 1 : 0));
    if (offset && (slice_ends(before, ",") || slice_ends(before, "{")) &&
        !strchr(" \t\r\n\"0123456789{[-", text.data[offset - 1]))
        offset--;
    bool after_comma = slice_ends(slice_trim(slice_until(text, offset)), ",");
    return refuse_at(text, offset, parsing, json_fault_of(slice_from(text, offset), after_comma),
                     error);
}

static const char *parse(Slice text, JsonDocument *document)
{
    const char *end = text.data;
    arena_free(&document->arena);
    parsing_into = &document->arena;
    document->root = cJSON_ParseWithLengthOpts(text.data, text.len, &end, false);
    parsing_into = NULL;
    return end;
}

/* A value of two bytes takes 64 once it is parsed, so the size alone does not bound the memory. */
static bool has_few_values(Slice text, size_t most)
{
    size_t values = 0;
    for (size_t at = 0; text.len > most && at < text.len; at++)
        values += text.data[at] == ',' || text.data[at] == '[' || text.data[at] == '{';
    return values <= most;
}

bool json_parse(Slice text, JsonParsing *parsing, JsonDocument *document, Error *error)
{
    if (!has_few_values(text, parsing->most_values)) {
        Error limit;
        error_set(&limit,
                  "the JSON that starts here has more values than the limit of %zu million; export "
                  "it in parts",
                  parsing->most_values / 1000000);
        return json_refuse(parsing->start, limit.message, error);
    }
    const char *end = parse(text, document);
    if (!document->root && text.len && mend((char *)text.data, text.len))
        end = parse(text, document);
    size_t offset = (size_t)(end - text.data);
    if (!document->root)
        return explain_failure(text, offset, parsing, error);
    Slice rest = past_blanks(slice_from(text, offset));
    return !rest.len ||
           refuse_at(text, text.len - rest.len, parsing,
                     parsing->is_item ? json_fault_of(rest, false) : JSON_GOES_ON, error);
}

bool json_read(Source *source, JsonDocument *document, Error *error)
{
    *document = (JsonDocument){0};
    source->is_json = true;
    Text bytes = {0};
    Text decoded = {0};
    bool ok = true;
    for (Slice part; ok && (part = source_peek(source, READ_BYTES)).len;) {
        text_add_slice(&bytes, part);
        source_skip(source, part.len);
        if (bytes.len > JSON_MOST_BYTES)
            ok = error_set(error, "the JSON is larger than the limit of %d MiB; export it in parts",
                           JSON_MOST_BYTES >> 20);
    }
    JsonParsing parsing = {{1, 1}, .most_values = JSON_MOST_VALUES};
    ok = ok && (source->state != SOURCE_FAILED || error_set(error, "%s", source->error.message)) &&
         json_parse(encoding_decode(text_slice(&bytes), &decoded), &parsing, document, error);
    text_free(&bytes);
    text_free(&decoded);
    if (!ok)
        json_free(document);
    return ok;
}

void json_free(JsonDocument *document)
{
    arena_free(&document->arena);
    document->root = NULL;
}

const cJSON *json_member(const cJSON *object, const char *key)
{
    for (const cJSON *member = object ? object->child : NULL; member && member->string;
         member = member->next)
        if (member->string[0] == key[0] && strcmp(member->string, key) == 0)
            return cJSON_IsNull(member) ? NULL : member;
    return NULL;
}

const char *json_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_member(object, key));
    return text ? text : "";
}

double json_as_number(const cJSON *value)
{
    double number = NAN;
    if (value && cJSON_IsNumber(value))
        return isfinite(value->valuedouble) ? value->valuedouble : NAN;
    const char *text = cJSON_GetStringValue(value);
    return text && parse_decimal(text, &number) ? number : NAN;
}

double json_number(const cJSON *object, const char *key)
{
    return json_as_number(json_member(object, key));
}

const cJSON *json_items(const cJSON *array)
{
    return array && cJSON_IsArray(array) ? array->child : NULL;
}
