/* cJSON for files as .NET and Windows write them: a byte-order mark, bare NaN and Infinity. */
#pragma once

#include <cjson/cJSON.h>

#include "loaders/io/source.h"

enum {
    JSON_MOST_BYTES = 512 * 1024 * 1024,
    JSON_MOST_COMMAS = 30 * 1000 * 1000,
    JSON_DEEPEST = CJSON_NESTING_LIMIT
};

typedef struct {
    const cJSON *root;
    Arena arena; /* holds every node, so cJSON_Delete must not be called */
} JsonDocument;

/* Reads the rest of the source. NaN and the infinities read as "". An error gives the line and the
 * column, and leaves nothing to free. */
bool json_read(Source *source, JsonDocument *document, Error *error);
void json_free(JsonDocument *document);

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
