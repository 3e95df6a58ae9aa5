#include "loaders/bdn/job.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "model/core/number.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD_LETTERS CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* Before 0.10 the settings are an object, with a word for each that was left alone. */
static void add_properties(const cJSON *properties, Text *out)
{
    text_add(out, "DefaultJob");
    const char *separator = "(";
    for (const cJSON *property = properties ? properties->child : NULL; property;
         property = property->next) {
        const char *value = cJSON_GetStringValue(property);
        if (!property->string || !value || strcmp(value, "Host") == 0 ||
            strcmp(value, "Auto") == 0 || strcmp(value, "Throughput") == 0)
            continue;
        text_printf(out, "%s%s=%s", separator, property->string, value);
        separator = ", ";
    }
    text_add(out, *separator == ',' ? ")" : "");
}

/* The text is "Type.Title: Job(Settings) [Parameters]", and a title or a value may hold any of
 * those marks. */
void bdn_job_text(const cJSON *item, Text *out)
{
    Slice display = slice_of(json_text(item, "DisplayInfo"));
    const char *title = json_text(item, "MethodTitle");
    size_t title_at = slice_find(display, title);
    Slice rest = title_at < display.len ? slice_from(display, title_at + strlen(title)) : display;
    rest = slice_from(rest, slice_find(rest, ": ") + 2);

    Slice parameters = slice_of(json_text(item, "Parameters"));
    if (parameters.len) {
        Text opening = {0};
        text_add(&opening, " [");
        text_add_slice(&opening, slice_until(parameters, slice_find(parameters, "=") + 1));
        size_t end = slice_find(rest, text_str(&opening));
        rest = slice_until(rest, end < rest.len ? end : slice_find(rest, " ["));
        text_free(&opening);
    }
    if (rest.len)
        text_add_slice(out, rest);
    else
        add_properties(json_member(item, "Properties"), out);
}

static bool starts_setting(const char *text)
{
    size_t len = strspn(text, WORD_LETTERS);
    return len > 0 && text[len] == '=';
}

/* A value may hold the separator, so only one that a name and "=" follow counts. */
static BenchSettings split_settings(const char *text, const char *separator, Arena *arena)
{
    size_t most = 0;
    for (const char *at = text; *at; at++)
        most += *at == '=';
    BenchSetting *items = arena_alloc(arena, most * sizeof *items);
    size_t count = 0;
    for (char *at = arena_strdup(arena, text); at && starts_setting(at);) {
        char *value = at + strcspn(at, "=");
        *value++ = 0;
        items[count++] = (BenchSetting){at, value};
        at = strstr(value, separator);
        while (at && !starts_setting(at + strlen(separator)))
            at = strstr(at + 1, separator);
        if (at) {
            *at = 0;
            at += strlen(separator);
        }
    }
    return (BenchSettings){items, count};
}

static bool is_generated(const char *id)
{
    return strcmp(id, "DefaultJob") == 0 ||
           (strlen(id) == 10 && strncmp(id, "Job-", 4) == 0 && strspn(id + 4, CAPITALS) == 6);
}

static bool only_sets_length(const char *name)
{
    static const char *const endings[] = {"LaunchCount",  "IterationCount",   "TargetCount",
                                          "WarmupCount",  "MaxRelativeError", "MaxAbsoluteError",
                                          "IterationTime"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends(slice_of(name), endings[i]))
            return true;
    return false;
}

static void derive_keys(BenchJob *job, Arena *arena)
{
    Text key = {0};
    Text setup = {0};
    text_add(&key, job->name);
    for (size_t i = 0; i < job->settings.count; i++) {
        BenchSetting setting = job->settings.items[i];
        if (strcmp(setting.name, "LaunchCount") != 0)
            text_printf(&key, "\n%s=%s", setting.name, setting.value);
        if (!only_sets_length(setting.name))
            text_printf(&setup, "%s%s=%s", setup.len ? ", " : "", setting.name, setting.value);
    }
    job->key = arena_strdup(arena, text_str(&key));
    job->setup = arena_strdup(arena, text_str(&setup));
    text_free(&key);
    text_free(&setup);
}

const BenchJob *bdn_job_parse(Slice text, Arena *arena)
{
    BenchJob *job = arena_alloc(arena, sizeof *job);
    job->text = arena_copy(arena, text.data, text.len);
    /* An id may have brackets of its own, as in "Core (x64)". */
    const char *open = slice_ends(text, ")") ? strchr(job->text, '(') : NULL;
    while (open && !starts_setting(open + 1))
        open = strchr(open + 1, '(');
    job->id = open ? arena_copy(arena, job->text, (size_t)(open - job->text)) : job->text;
    job->name = is_generated(job->id) ? "" : job->id;
    if (open)
        job->settings = split_settings(arena_copy(arena, open + 1, strlen(open) - 2), ", ", arena);
    derive_keys(job, arena);

    const char *runtime = bench_setting(job->settings, "Runtime");
    const char *variables = bench_setting(job->settings, "EnvironmentVariables");
    const char *launches = bench_setting(job->settings, "LaunchCount");
    const char *build = bench_setting(job->settings, "BuildConfiguration");
    job->runtime = runtime ? runtime : "";
    job->environment = split_settings(variables ? variables : "", ",", arena);
    job->is_debug = build && strcasecmp(build, "Debug") == 0;
    if (!launches || !parse_decimal(launches, &job->stated_launches))
        job->stated_launches = NAN;
    return job;
}
