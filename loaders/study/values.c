/* Values that may be given alone or as a list. */
#include <math.h>
#include <string.h>

#include "loaders/study/reader.h"
#include "model/core/number.h"

const cJSON *values_first(const cJSON *value)
{
    return cJSON_IsArray(value) ? value->child : value;
}

const cJSON *values_next(const cJSON *value, const cJSON *item)
{
    return cJSON_IsArray(value) ? item->next : NULL;
}

static bool is_listed(const char *const *words, const char *word)
{
    for (; words && *words; words++)
        if (strcmp(*words, word) == 0)
            return true;
    return false;
}

Strings values_read_words(StudyReader *reader, const cJSON *object, const char *key)
{
    Strict *strict = &reader->strict;
    if (!cJSON_IsString(json_member(object, key)))
        return strict_strings(strict, object, key);
    const char **word = arena_alloc(strict->arena, sizeof *word);
    *word = strict_text(strict, object, key, "");
    return (Strings){word, 1};
}

Strings values_read_paths(StudyReader *reader, const cJSON *object, const char *key)
{
    Strings words = values_read_words(reader, object, key);
    const char **paths = arena_alloc(reader->strict.arena, words.count * sizeof *paths);
    for (size_t i = 0; i < words.count; i++) {
        Error cause;
        if (!study_tidy_path(words.items[i], reader->strict.arena, &paths[i], &cause))
            strict_fail(&reader->strict, "\"%s\": %s", key, cause.message);
    }
    return (Strings){paths, words.count};
}

static StudySetting read_setting(Strict *strict, const char *key, const cJSON *value)
{
    StudySetting setting = {arena_strdup(strict->arena, key), "", WRITTEN_AS_TEXT};
    if (cJSON_IsString(value)) {
        setting.value = arena_strdup(strict->arena, value->valuestring);
    } else if (cJSON_IsNumber(value) && isfinite(value->valuedouble)) {
        setting.value = arena_strdup(strict->arena, show_exact(value->valuedouble).text);
        setting.form = WRITTEN_AS_NUMBER;
    } else if (cJSON_IsBool(value)) {
        setting.value = cJSON_IsTrue(value) ? "true" : "false";
        setting.form = cJSON_IsTrue(value) ? WRITTEN_AS_TRUE : WRITTEN_AS_FALSE;
    } else {
        /* The key is checked later, and it is the likelier mistake. */
        setting.value = NULL;
    }
    return setting;
}

StudySettings values_read_settings(StudyReader *reader, const cJSON *object, const cJSON *outer,
                                   const char *const *except, const char *const *also_except)
{
    Strict *strict = &reader->strict;
    ARRAY(StudySetting) settings = {0};
    ARRAY_RESERVE(settings, 1);
    const cJSON *const layers[] = {outer, object};
    for (size_t layer = 0; layer < COUNT_OF(layers); layer++) {
        for (const cJSON *member = layers[layer] ? layers[layer]->child : NULL;
             member && !strict->failed; member = member->next) {
            const char *key = member->string;
            if (cJSON_GetObjectItemCaseSensitive(layers[layer], key) != member)
                strict_fail(strict, "\"%.80s\" is given twice; to repeat it, give a list", key);
            if (is_listed(except, key) || is_listed(also_except, key) ||
                (!layer && json_member(object, key)))
                continue;
            if (!values_first(member))
                ARRAY_PUSH(settings, read_setting(strict, key, member));
            for (const cJSON *item = values_first(member); item; item = values_next(member, item))
                ARRAY_PUSH(settings, read_setting(strict, key, item));
        }
    }
    StudySettings kept = {memcpy(arena_alloc(strict->arena, settings.count * sizeof(StudySetting)),
                                 settings.items, settings.count * sizeof(StudySetting)),
                          settings.count};
    ARRAY_FREE(settings);
    return kept;
}
