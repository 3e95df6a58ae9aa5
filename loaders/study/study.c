#include "loaders/study/study.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "loaders/study/reader.h"
#include "model/core/suggest.h"

bool study_recognise(Slice head)
{
    return json_bytes_have_key(head, STUDY_KEY);
}

static void read_view_gate(StudyReader *reader, const cJSON *object, StudyGate *gate)
{
    gate->settings = values_read_settings(reader, object, NULL, study_gate_keys, NULL);
    const cJSON *named = json_member(object, "inputs");
    StudyInputs sides[] = {named ? study_read_inputs(reader, named)
                                 : study_declared_inputs(reader, false),
                           study_read_inputs(reader, json_member(object, "base"))};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        for (size_t i = 0; i < sides[side].count; i++)
            gate->scoped_by_input |= study_sets_scope(&sides[side].items[i]);
    StudyInput defaults = study_read_defaults(reader, object, &NO_DEFAULTS);
    if (!gate->scoped_by_input)
        defaults.scope = WHOLE_TRACE;
    gate->inputs = study_adopt_inputs(reader, &sides[0], &defaults);
    gate->base = study_adopt_inputs(reader, &sides[1], &defaults);
    if (!gate->inputs.count || (!named && gate->base.count))
        strict_fail(&reader->strict, "\"inputs\" is missing; name the files that it judges");
}

/* A key that is absent is often there under a wrong spelling. */
static void require_key(Strict *strict, const cJSON *object, const char *key, const char *advice)
{
    if (*strict_text(strict, object, key, ""))
        return;
    for (const cJSON *member = object->child; member; member = member->next) {
        Suggestion suggestion = suggestion_for(member->string);
        suggestion_consider(&suggestion, key);
        if (suggestion.best && strcmp(member->string, key) != 0)
            strict_fail(strict, "unknown key \"%.80s\"; did you mean \"%s\"?", member->string, key);
    }
    strict_fail(strict, "\"%s\" is missing; %s", key, advice);
}

static void read_gate(StudyReader *reader, const cJSON *object)
{
    Strict *strict = &reader->strict;
    Study *study = reader->study;
    strict->place = arena_printf(strict->arena, "gate %zu", study->gates.count + 1);
    if (!cJSON_IsObject(object)) {
        strict_fail(strict, "expected an object, in braces");
        return;
    }
    require_key(strict, object, "command", "give one such as \"coverage\" or \"attribution\"");
    require_key(strict, object, "hypothesis", "say in a sentence what the gate is to show");
    StudyGate gate = {.command = strict_text(strict, object, "command", "")};
    gate.hypothesis = strict_text(strict, object, "hypothesis", "");
    gate.name = strict_text(strict, object, "name", strict->place);
    for (size_t i = 0; i < study->gates.count; i++)
        if (strcmp(study->gates.items[i].name, gate.name) == 0)
            strict_fail(strict, "gate %zu is named \"%.80s\" too; rename one", i + 1, gate.name);
    (strcmp(gate.command, ATTRIBUTION_COMMAND) == 0 ? study_read_attribution
                                                    : read_view_gate)(reader, object, &gate);
    ARRAY_PUSH(study->gates, gate);
}

static StudySettings read_environment(StudyReader *reader, const cJSON *object)
{
    bool plain = !object || cJSON_IsObject(object);
    StudySettings facts = values_read_settings(reader, plain ? object : NULL, NULL, NULL, NULL);
    for (size_t i = 0; i < facts.count; i++)
        plain &= facts.items[i].value != NULL;
    if (!plain)
        strict_fail(&reader->strict, "\"environment\" takes an object, such as {\"cpu\": \"...\"}");
    return facts;
}

static void read_study(StudyReader *reader, const cJSON *root)
{
    static const char *const keys[] = {STUDY_KEY, "name",  "environment", "inputs",
                                       "attach",  "gates", NULL};
    Strict *strict = &reader->strict;
    Study *study = reader->study;
    if (json_member(root, STUDY_KEY))
        strict_version(strict, root, STUDY_KEY, STUDY_VERSION, "a study");
    strict_keys(strict, root, keys);
    strict_version(strict, root, STUDY_KEY, STUDY_VERSION, "a study");
    study->name = strict_text(strict, root, "name", study->file_name);
    study->environment = read_environment(reader, json_member(root, "environment"));
    study->attachments = values_read_paths(reader, root, "attach");
    const cJSON *gates = json_items(strict_array(strict, root, "gates"));
    if (!gates)
        strict_fail(strict, "it has no \"gates\"; `man 5 clrlens-formats` shows how to write one");
    study_read_declared_inputs(reader, json_member(root, "inputs"));
    for (const cJSON *gate = gates; gate && !strict->failed; gate = gate->next)
        read_gate(reader, gate);
    StudyInputs unused = study_declared_inputs(reader, true);
    study_adopt_inputs(reader, &unused, &NO_DEFAULTS);
}

Study *study_parse(Slice bytes, const char *path, Error *error)
{
    JsonDocument document;
    Source source = source_from_bytes(bytes);
    bool ok = json_read(&source, &document, error);
    source_close(&source);
    if (!ok)
        return NULL;
    Study *study = xcalloc(1, sizeof *study);
    const char *slash = strrchr(path, '/');
    size_t folder_len = slash ? (size_t)(slash - path) + 1 : 0;
    study->folder = arena_copy(&study->arena, path, folder_len);
    study->file_name = arena_strdup(&study->arena, path + folder_len);
    study->text = (Slice){arena_copy(&study->arena, bytes.data, bytes.len), bytes.len};
    StudyReader reader = {{.arena = &study->arena, .error = error}, .study = study};
    read_study(&reader, document.root);
    ARRAY_FREE(reader.declared);
    json_free(&document);
    if (!reader.strict.failed)
        return study;
    study_free(study);
    return NULL;
}

Study *study_read(const char *path, Error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_set(error, "cannot open: %s; check the path and its permissions", strerror(errno));
        return NULL;
    }
    size_t most = (size_t)LARGEST_STUDY_MIB << 20;
    Source source = source_from_fd(fd, path, NULL);
    Slice bytes = source_peek(&source, most + 1);
    Study *study = NULL;
    if (source.state == SOURCE_FAILED)
        *error = source.error;
    else if (bytes.len > most)
        error_set(error, "larger than %d MiB, which is the limit for a study", LARGEST_STUDY_MIB);
    else
        study = study_parse(bytes, path, error);
    source_close(&source);
    close(fd);
    return study;
}
