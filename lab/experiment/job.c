#include "lab/experiment/job.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "loaders/io/strict.h"

enum { PROTOCOL = 2, REPLY_CHUNK = 32 * 1024 };

typedef enum { AS_TEXT, AS_STRINGS, AS_FLAG, AS_COUNT, AS_NUMBER } Form;

typedef struct {
    const char *key;
    Form form;
    size_t offset;
} JobField;

// clang-format off
#define FIELD(type, member, form) {#member, form, offsetof(type, member)}
// clang-format on

static const JobField job_fields[] = {
    FIELD(Job, kind, AS_COUNT),
    FIELD(Job, runner, AS_TEXT),
    FIELD(Job, plan_folder, AS_TEXT),
    FIELD(Job, folder, AS_TEXT),
    FIELD(Job, command, AS_STRINGS),
    FIELD(Job, environment, AS_STRINGS),
    FIELD(Job, files, AS_STRINGS),
    FIELD(Job, is_bdn, AS_FLAG),
    FIELD(Job, uses_shim, AS_FLAG),
    FIELD(Job, pattern, AS_TEXT),
    FIELD(Job, listed_as, AS_TEXT),
    FIELD(Job, interval, AS_TEXT),
    FIELD(Job, providers, AS_TEXT),
    FIELD(Job, variables, AS_STRINGS),
    FIELD(Job, default_variables, AS_STRINGS),
    FIELD(Job, pairs, AS_FLAG),
    FIELD(Job, known_hosts, AS_STRINGS),
    FIELD(Job, launches, AS_COUNT),
    FIELD(Job, first_launches, AS_COUNT),
    FIELD(Job, always_pairs, AS_FLAG),
    FIELD(Job, turn, AS_COUNT),
    FIELD(Job, known_code, AS_STRINGS),
    FIELD(Job, is_brief, AS_FLAG),
    FIELD(Job, timeout, AS_NUMBER),
    {0},
};

static const JobField launch_fields[] = {
    FIELD(JobLaunch, of_default, AS_FLAG), FIELD(JobLaunch, is_duplicate, AS_FLAG),
    FIELD(JobLaunch, problem, AS_TEXT),    FIELD(JobLaunch, log, AS_TEXT),
    FIELD(JobLaunch, listing, AS_TEXT),    FIELD(JobLaunch, decisions, AS_TEXT),
    FIELD(JobLaunch, result, AS_TEXT),     FIELD(JobLaunch, iterations, AS_TEXT),
    FIELD(JobLaunch, time, AS_NUMBER),     {0},
};

static const JobField reply_fields[] = {
    FIELD(Reply, host, AS_TEXT),
    FIELD(Reply, fingerprint, AS_TEXT),
    FIELD(Reply, problem, AS_TEXT),
    FIELD(Reply, hot.name, AS_TEXT),
    FIELD(Reply, hot.raw_name, AS_TEXT),
    FIELD(Reply, hot.share, AS_NUMBER),
    FIELD(Reply, hot.code_size, AS_NUMBER),
    FIELD(Reply, hot.samples, AS_NUMBER),
    FIELD(Reply, hot.leader, AS_TEXT),
    FIELD(Reply, hot.table, AS_TEXT),
    {0},
};

static cJSON *as_json(const void *from, const JobField *field)
{
    cJSON *object = cJSON_CreateObject();
    for (; field->key; field++) {
        const void *at = (const char *)from + field->offset;
        const Strings *strings = field->form == AS_STRINGS ? at : NULL;
        if (field->form == AS_TEXT && *(const char *const *)at)
            cJSON_AddStringToObject(object, field->key, *(const char *const *)at);
        if (strings && strings->count)
            cJSON_AddItemToObject(object, field->key,
                                  cJSON_CreateStringArray(strings->items, (int)strings->count));
        if (field->form == AS_FLAG)
            cJSON_AddBoolToObject(object, field->key, *(const bool *)at);
        if (field->form == AS_COUNT)
            cJSON_AddNumberToObject(object, field->key, (double)*(const size_t *)at);
        if (field->form == AS_NUMBER)
            cJSON_AddNumberToObject(object, field->key, *(const double *)at);
    }
    return object;
}

static void from_json(Strict *strict, const cJSON *object, const JobField *field, void *to)
{
    for (; field->key; field++) {
        void *at = (char *)to + field->offset;
        if (field->form == AS_TEXT)
            *(const char **)at = strict_text(strict, object, field->key, NULL);
        if (field->form == AS_STRINGS)
            *(Strings *)at = strict_strings(strict, object, field->key);
        if (field->form == AS_FLAG)
            *(bool *)at = strict_flag(strict, object, field->key);
        if (field->form == AS_COUNT)
            *(size_t *)at = (size_t)fmin(strict_number(strict, object, field->key, 0), UINT16_MAX);
        if (field->form == AS_NUMBER)
            *(double *)at = strict_number(strict, object, field->key, NAN);
    }
}

/* Takes over the object. The caller frees the text with cJSON_free. */
static char *printed(cJSON *object)
{
    char *text = cJSON_PrintUnformatted(object);
    cJSON_Delete(object);
    if (!text)
        alloc_fail();
    return text;
}

bool job_write(const Job *job, FILE *out)
{
    cJSON *object = as_json(job, job_fields);
    cJSON_AddNumberToObject(object, "protocol", PROTOCOL);
    char *text = printed(object);
    fprintf(out, "%s\n", text);
    cJSON_free(text);
    return fflush(out) == 0 && !ferror(out);
}

bool job_read(Slice line, Job *job, Arena *arena, Error *error)
{
    if (!line.len)
        return error_set(error, "no job arrived; the runner's \"prefix\" must pass standard input "
                                "on, as ssh does without -n, and docker exec with -i");
    cJSON *object = cJSON_ParseWithLength(line.data, line.len);
    Strict strict = {.arena = arena, .error = error};
    from_json(&strict, object, job_fields, job);
    bool ours = !strict.failed && json_number(object, "protocol") == PROTOCOL && job->runner &&
                job->plan_folder && job->folder && job->command.count && job->kind <= JOB_TIME;
    cJSON_Delete(object);
    return ours ||
           error_set(error, "--job is for `clrlens experiment` to pass, and this one is not "
                            "from clrlens " CLRLENS_VERSION "; use one release on all hosts");
}

bool reply_write(const Reply *reply, FILE *out)
{
    cJSON *object = as_json(reply, reply_fields);
    cJSON *launches = cJSON_AddArrayToObject(object, "launches");
    for (size_t i = 0; i < reply->launches.count; i++)
        cJSON_AddItemToArray(launches, as_json(&reply->launches.items[i], launch_fields));
    char *text = printed(object);
    for (Slice rest = slice_of(text); rest.len; rest = slice_from(rest, REPLY_CHUNK))
        fprintf(out, REPLY_PREFIX "%.*s\n", (int)MIN(rest.len, REPLY_CHUNK), rest.data);
    cJSON_free(text);
    return fflush(out) == 0 && !ferror(out);
}

bool reply_read(Slice text, Reply *reply, Arena *arena)
{
    Error unused;
    Strict strict = {.arena = arena, .error = &unused};
    cJSON *object = cJSON_ParseWithLength(text.data, text.len);
    *reply = (Reply){0};
    from_json(&strict, object, reply_fields, reply);
    const cJSON *list = strict_array(&strict, object, "launches");
    reply->launches.items =
        arena_alloc(arena, ((size_t)cJSON_GetArraySize(list) + 1) * sizeof(JobLaunch));
    for (const cJSON *item = json_items(list); item; item = item->next)
        from_json(&strict, item, launch_fields, &reply->launches.items[reply->launches.count++]);
    cJSON_Delete(object);
    return !strict.failed && reply->host && reply->fingerprint;
}
