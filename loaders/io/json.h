/* cJSON for files as .NET and Windows write them: a byte-order mark, bare NaN and Infinity. */
#pragma once

#include <cjson/cJSON.h>

#include "loaders/io/source.h"

enum {
    JSON_MOST_BYTES = 512 * 1024 * 1024,
    JSON_MOST_VALUES = 30 * 1000 * 1000,
    JSON_DEEPEST = CJSON_NESTING_LIMIT
};

#define JSON_ENDS_EARLY "the JSON ends early; check that the run or the copy finished"
#define JSON_GOES_ON "more follows the end of the JSON; keep one document in a file"

typedef struct {
    uint64_t line, column;
} JsonPlace;

typedef struct {
    JsonPlace start;
    size_t most_values;
    bool is_item; /* of a longer text */
    bool is_cut;  /* set when the only fault is that the text ends */
} JsonParsing;

typedef struct {
    const cJSON *root;
    Arena arena; /* holds every node, so cJSON_Delete must not be called */
} JsonDocument;

/* Reads the rest of the source. NaN and the infinities read as "". An error gives the line and the
 * column, and leaves nothing to free. */
bool json_read(Source *source, JsonDocument *document, Error *error);
void json_free(JsonDocument *document);

/* The same for UTF-8 text, which it may change. Free the document either way. */
bool json_parse(Slice text, JsonParsing *parsing, JsonDocument *document, Error *error);
JsonPlace json_place_after(JsonPlace place, Slice text);
bool json_refuse(JsonPlace place, const char *reason, Error *error);
/* What to say of text that is not what JSON allows at its place. */
const char *json_fault_of(Slice rest, bool after_comma);

/* For recognising a format: the first bytes as UTF-8, from the first character that is not blank.
 * The result may point into `storage`, which the caller frees. */
Slice json_head(Slice bytes, Text *storage);
/* Whether the text starts an object that has this key itself, as far as the text goes. */
bool json_head_has_key(Slice head, const char *key);
bool json_bytes_have_key(Slice bytes, const char *key); /* both steps in one */

/* Each accepts NULL, or a value of another type, as the object. */
const cJSON *json_member(const cJSON *object, const char *key); /* NULL when absent or null */
const char *json_text(const cJSON *object, const char *key);    /* "" unless it is a string */
double json_number(const cJSON *object, const char *key);       /* as json_as_number */
/* A finite number, also one in quotes; otherwise NaN. */
double json_as_number(const cJSON *value);
/* The first item of an array, to follow by `next`; NULL for anything else. */
const cJSON *json_items(const cJSON *array);
