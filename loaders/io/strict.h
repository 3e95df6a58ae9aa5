/* Reads JSON of our own formats, where a key or a value that we do not know is a mistake. The
 * first mistake is kept, and later reads give their fallback, so a document needs one check. */
#pragma once

#include "loaders/io/json.h"

typedef struct {
    Arena *arena; /* gets a copy of all that is read */
    Error *error;
    const char *place; /* put before a message; may be NULL */
    bool failed;
} Strict;

PRINTF_LIKE(2, 3) void strict_fail(Strict *strict, const char *format, ...);
/* `key` holds the version of the format that `what` names. */
void strict_version(Strict *strict, const cJSON *root, const char *key, int newest,
                    const char *what);
/* Lists of words end with NULL. */
void strict_keys(Strict *strict, const cJSON *object, const char *const *known);
void strict_require(Strict *strict, const cJSON *object, const char *const *keys);
/* The word's index; 0 after a mistake. */
size_t strict_pick(Strict *strict, const char *what, const char *word, const char *const *choices);

/* Each gives the fallback, or nothing, for a key that is absent or null. */
const char *strict_text(Strict *strict, const cJSON *object, const char *key, const char *fallback);
size_t strict_choice(Strict *strict, const cJSON *object, const char *key,
                     const char *const *choices, size_t fallback);
bool strict_flag(Strict *strict, const cJSON *object, const char *key);
double strict_number(Strict *strict, const cJSON *object, const char *key, double fallback);
size_t strict_count(Strict *strict, const cJSON *object, const char *key, size_t most,
                    size_t fallback);
double strict_duration(Strict *strict, const cJSON *object, const char *key, double fallback);
double strict_percent(Strict *strict, const cJSON *object, const char *key, double fallback);
const cJSON *strict_array(Strict *strict, const cJSON *object, const char *key);
Strings strict_strings(Strict *strict, const cJSON *object, const char *key);
/* An object of variables, as NAME=VALUE after those that are `inherited`. */
Strings strict_environment(Strict *strict, const cJSON *object, const char *key, Strings inherited);
