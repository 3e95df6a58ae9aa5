/* The inputs of a study: declared at the top, or written where a gate uses them. */
#include <string.h>

#include "loaders/study/reader.h"
#include "model/core/number.h"

static const char *read_name_or_number(Strict *strict, const cJSON *object, const char *key)
{
    const cJSON *value = json_member(object, key);
    const char *text = cJSON_IsNumber(value)
                           ? arena_strdup(strict->arena, show_exact(value->valuedouble).text)
                           : strict_text(strict, object, key, NULL);
    if (text && !*text)
        strict_fail(strict, "\"%s\" is empty; give it a value, or leave it out", key);
    return text;
}

static int64_t read_time(Strict *strict, const cJSON *object, const char *key, int64_t time)
{
    const char *text = read_name_or_number(strict, object, key);
    if (text && !parse_duration(text, &time))
        strict_fail(strict, "\"%s\" takes a time from the start, such as \"1.5s\", not '%.80s'",
                    key, text);
    return time;
}

static StudyInput with_defaults(StudyInput input, const StudyInput *defaults)
{
    ScopeRequest rest = defaults->scope;
    if (scope_request_is_timed(&input.scope))
        rest = (ScopeRequest){rest.process, rest.thread, NULL, TIME_UNKNOWN, TIME_NEVER};
    input.scope = scope_request_merge(input.scope, &rest);
    input.symbols = input.symbols.count ? input.symbols : defaults->symbols;
    return input;
}

StudyInput study_read_defaults(StudyReader *reader, const cJSON *object, const StudyInput *outer)
{
    Strict *strict = &reader->strict;
    StudyInput input = {.symbols = values_read_paths(reader, object, "symbols")};
    input.scope.process = read_name_or_number(strict, object, "process");
    input.scope.thread = read_name_or_number(strict, object, "thread");
    input.scope.interval = read_name_or_number(strict, object, "interval");
    input.scope.from = read_time(strict, object, "from", TIME_UNKNOWN);
    input.scope.to = read_time(strict, object, "to", TIME_NEVER);
    return with_defaults(input, outer);
}

static const char *tidy_path(StudyReader *reader, const char *path)
{
    Error cause;
    if (path && !study_tidy_path(path, reader->strict.arena, &path, &cause))
        strict_fail(&reader->strict, "%s", cause.message);
    return path;
}

static StudyInput read_input(StudyReader *reader, const cJSON *item, bool may_be_named)
{
    static const char *const keys[] = {"name", "path", "process", "thread", "interval",
                                       "from", "to",   "symbols", "build",  NULL};
    Strict *strict = &reader->strict;
    if (cJSON_IsString(item))
        return (StudyInput){tidy_path(reader, item->valuestring), .scope = WHOLE_TRACE};
    if (!cJSON_IsObject(item))
        strict_fail(strict, "an input is a path in quotes, or an object with a \"path\"");
    strict_keys(strict, item, keys);
    strict_require(strict, item, (const char *const[]){"path", NULL});
    if (!may_be_named && json_member(item, "name"))
        strict_fail(strict,
                    "only the study's own \"inputs\" can have a \"name\"; declare it there");
    StudyInput input = study_read_defaults(reader, item, &NO_DEFAULTS);
    input.path = tidy_path(reader, strict_text(strict, item, "path", "."));
    input.build.path = tidy_path(reader, strict_text(strict, item, "build", NULL));
    return input;
}

static NamedInput *declared_as(StudyReader *reader, const char *name)
{
    Error unused;
    const char *path = "";
    study_tidy_path(name, reader->strict.arena, &path, &unused);
    for (int by_path = 0; by_path < 2; by_path++) {
        for (size_t i = 0; i < reader->declared.count; i++) {
            NamedInput *named = &reader->declared.items[i];
            if (by_path ? strcmp(named->input.path, path) == 0
                        : named->name && strcmp(named->name, name) == 0)
                return named;
        }
    }
    return NULL;
}

void study_read_declared_inputs(StudyReader *reader, const cJSON *list)
{
    Strict *strict = &reader->strict;
    for (const cJSON *item = values_first(list); item && !strict->failed;
         item = values_next(list, item)) {
        strict->place = arena_printf(strict->arena, "input %zu", reader->declared.count + 1);
        NamedInput named = {.input = read_input(reader, item, true)};
        named.name = strict_text(strict, item, "name", NULL);
        const NamedInput *earlier = named.name ? declared_as(reader, named.name) : NULL;
        if (earlier && earlier->name && strcmp(earlier->name, named.name) == 0)
            strict_fail(strict, "an earlier input is named \"%.80s\" too; rename one", named.name);
        ARRAY_PUSH(reader->declared, named);
    }
}

StudyInputs study_read_inputs(StudyReader *reader, const cJSON *value)
{
    StudyInputs inputs = {0};
    for (const cJSON *item = values_first(value); item && !reader->strict.failed;
         item = values_next(value, item)) {
        NamedInput *named = cJSON_IsString(item) ? declared_as(reader, item->valuestring) : NULL;
        if (named)
            named->used = true;
        ARRAY_PUSH(inputs, named ? named->input : read_input(reader, item, false));
    }
    return inputs;
}

StudyInputs study_declared_inputs(StudyReader *reader, bool unused_only)
{
    StudyInputs inputs = {0};
    for (size_t i = 0; i < reader->declared.count; i++) {
        if (!unused_only || !reader->declared.items[i].used)
            ARRAY_PUSH(inputs, reader->declared.items[i].input);
        reader->declared.items[i].used = true;
    }
    return inputs;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_scope(const ScopeRequest *a, const ScopeRequest *b)
{
    return same_text(a->process, b->process) && same_text(a->thread, b->thread) &&
           same_text(a->interval, b->interval) && a->from == b->from && a->to == b->to;
}

bool study_sets_scope(const StudyInput *input)
{
    return !same_scope(&input->scope, &WHOLE_TRACE);
}

InputRefs study_adopt_inputs(StudyReader *reader, StudyInputs *inputs, const StudyInput *defaults)
{
    Study *study = reader->study;
    uint32_t *refs = arena_alloc(&study->arena, inputs->count * sizeof *refs);
    for (size_t i = 0; i < inputs->count; i++) {
        StudyInput input = with_defaults(inputs->items[i], defaults);
        for (; refs[i] < study->inputs.count; refs[i]++) {
            const StudyInput *known = &study->inputs.items[refs[i]];
            if (study_inputs_load_alike(known, &input) && same_scope(&known->scope, &input.scope) &&
                same_text(known->build.path, input.build.path))
                break;
        }
        if (refs[i] == study->inputs.count)
            ARRAY_PUSH(study->inputs, input);
    }
    InputRefs adopted = {refs, inputs->count};
    ARRAY_FREE(*inputs);
    return adopted;
}
