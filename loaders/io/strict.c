#include "loaders/io/strict.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/core/number.h"
#include "model/core/suggest.h"

void strict_fail(Strict *strict, const char *format, ...)
{
    if (strict->failed)
        return;
    strict->failed = true;
    va_list args;
    va_start(args, format);
    error_set(strict->error, "%.900s", arena_vprintf(strict->arena, format, args));
    va_end(args);
    if (strict->place)
        error_at(strict->error, strict->place);
}

void strict_version(Strict *strict, const cJSON *root, const char *key, int newest,
                    const char *what)
{
    const cJSON *version = json_member(root, key);
    if (!cJSON_IsNumber(version) || version->valuedouble < 1 ||
        version->valuedouble != floor(version->valuedouble))
        strict_fail(strict, "%s gives its version as \"%s\": %d", what, key, newest);
    else if (version->valuedouble > newest)
        strict_fail(strict,
                    "this is %s of version %g, and this clrlens reads up to version %d; use a "
                    "newer clrlens",
                    what, version->valuedouble, newest);
}

size_t strict_pick(Strict *strict, const char *what, const char *word, const char *const *choices)
{
    for (size_t i = 0; choices[i]; i++)
        if (strcmp(choices[i], word) == 0)
            return i;
    Suggestion suggestion = suggestion_for(word);
    Text all = {0};
    for (; *choices; choices++) {
        suggestion_consider(&suggestion, *choices);
        text_separate(&all, ", ");
        text_add(&all, *choices);
    }
    if (suggestion.best)
        strict_fail(strict, "unknown %s \"%.80s\"; did you mean \"%s\"?", what, word,
                    suggestion.best);
    else
        strict_fail(strict, "unknown %s \"%.80s\"; use one of: %s", what, word, text_str(&all));
    text_free(&all);
    return 0;
}

void strict_keys(Strict *strict, const cJSON *object, const char *const *known)
{
    if (!cJSON_IsObject(object)) {
        strict_fail(strict, "expected an object, in braces");
        return;
    }
    for (const cJSON *member = object->child; member && !strict->failed; member = member->next) {
        strict_pick(strict, "key", member->string, known);
        if (cJSON_GetObjectItemCaseSensitive(object, member->string) != member)
            strict_fail(strict, "\"%s\" is given twice; keep one", member->string);
    }
}

void strict_require(Strict *strict, const cJSON *object, const char *const *keys)
{
    for (; *keys; keys++)
        if (!json_member(object, *keys))
            strict_fail(strict, "\"%s\" is missing; see `man 5 clrlens-formats`", *keys);
}

static const cJSON *typed(Strict *strict, const cJSON *object, const char *key,
                          cJSON_bool (*suits)(const cJSON *), const char *form)
{
    const cJSON *value = json_member(object, key);
    if (value && !suits(value))
        strict_fail(strict, "\"%s\" takes %s", key, form);
    return strict->failed ? NULL : value;
}

const char *strict_text(Strict *strict, const cJSON *object, const char *key, const char *fallback)
{
    const cJSON *value = typed(strict, object, key, cJSON_IsString, "text, in quotes");
    return value ? arena_strdup(strict->arena, value->valuestring) : fallback;
}

size_t strict_choice(Strict *strict, const cJSON *object, const char *key,
                     const char *const *choices, size_t fallback)
{
    const char *word = strict_text(strict, object, key, NULL);
    return word ? strict_pick(strict, key, word, choices) : fallback;
}

bool strict_flag(Strict *strict, const cJSON *object, const char *key)
{
    return cJSON_IsTrue(typed(strict, object, key, cJSON_IsBool, "true or false"));
}

static cJSON_bool is_amount(const cJSON *value)
{
    return cJSON_IsNumber(value) && isfinite(value->valuedouble) && value->valuedouble >= 0;
}

double strict_number(Strict *strict, const cJSON *object, const char *key, double fallback)
{
    const cJSON *value = typed(strict, object, key, is_amount, "a number from 0 up");
    return value ? value->valuedouble : fallback;
}

size_t strict_count(Strict *strict, const cJSON *object, const char *key, size_t most,
                    size_t fallback)
{
    double count = strict_number(strict, object, key, (double)fallback);
    if (count < 1 || count > (double)most || count != floor(count))
        strict_fail(strict, "\"%s\" takes a whole number from 1 to %zu", key, most);
    return strict->failed ? fallback : (size_t)count;
}

/* A bare number is refused: milliseconds, as on the command line, would surprise here. */
static cJSON_bool is_duration(const cJSON *value)
{
    int64_t ns = 0;
    return cJSON_IsString(value) && slice_ends(slice_of(value->valuestring), "s") &&
           parse_duration(value->valuestring, &ns) && ns > 0;
}

double strict_duration(Strict *strict, const cJSON *object, const char *key, double fallback)
{
    const cJSON *value =
        typed(strict, object, key, is_duration, "a time with its unit, such as \"90s\"");
    int64_t ns = 0;
    return value && parse_duration(value->valuestring, &ns) ? (double)ns : fallback;
}

/* A bare 0.05 could mean 5% or 0.05%. */
static cJSON_bool is_percent(const cJSON *value)
{
    double fraction = 0;
    return cJSON_IsString(value) && slice_ends(slice_of(value->valuestring), "%") &&
           parse_percent(value->valuestring, &fraction) && fraction >= 0;
}

double strict_percent(Strict *strict, const cJSON *object, const char *key, double fallback)
{
    const cJSON *value = typed(strict, object, key, is_percent, "a percentage, such as \"5%\"");
    double fraction = 0;
    return value && parse_percent(value->valuestring, &fraction) ? fraction : fallback;
}

const cJSON *strict_array(Strict *strict, const cJSON *object, const char *key)
{
    return typed(strict, object, key, cJSON_IsArray, "a list, in square brackets");
}

static cJSON_bool is_strings(const cJSON *value)
{
    for (const cJSON *item = json_items(value); item; item = item->next)
        if (!cJSON_IsString(item))
            return false;
    return cJSON_IsArray(value);
}

Strings strict_strings(Strict *strict, const cJSON *object, const char *key)
{
    const cJSON *array = typed(strict, object, key, is_strings,
                               "a list of texts, each in quotes, such as [\"one\", \"two\"]");
    const char **items =
        arena_alloc(strict->arena, (size_t)cJSON_GetArraySize(array) * sizeof *items);
    size_t count = 0;
    for (const cJSON *item = json_items(array); item; item = item->next)
        items[count++] = arena_strdup(strict->arena, item->valuestring);
    return (Strings){items, count};
}

Strings strict_environment(Strict *strict, const cJSON *object, const char *key, Strings inherited)
{
    const cJSON *variables =
        typed(strict, object, key, cJSON_IsObject, "an object, such as {\"NAME\": \"value\"}");
    const char **items = arena_alloc(
        strict->arena, (inherited.count + (size_t)cJSON_GetArraySize(variables)) * sizeof *items);
    size_t count = 0;
    for (; count < inherited.count; count++)
        items[count] = inherited.items[count];
    for (const cJSON *item = variables ? variables->child : NULL; item; item = item->next) {
        if (!*item->string || strchr(item->string, '='))
            strict_fail(strict, "\"%s\": \"%.80s\" cannot name a variable", key, item->string);
        else if (!cJSON_IsString(item)) /* the runtime reads numbers as hexadecimal */
            strict_fail(strict, "\"%s\": put the value of %.80s in quotes", key, item->string);
        else
            items[count++] = arena_printf(strict->arena, "%s=%s", item->string, item->valuestring);
    }
    return (Strings){items, count};
}
