#include "model/study/study.h"

#include <ctype.h>
#include <string.h>

const char *const study_gate_keys[] = {"name", "command", "hypothesis", "inputs",
                                       "base", "symbols", NULL};
const char *const study_attribution_keys[] = {"cells",    "factors", "require", "target",
                                              "duty",     "branch",  "memory",  "sensitivity",
                                              "observer", NULL};

void study_free(Study *study)
{
    if (!study)
        return;
    if (study->release)
        study->release(study->storage);
    ARRAY_FREE(study->inputs);
    ARRAY_FREE(study->gates);
    arena_free(&study->arena);
    free(study);
}

void sealed_contents_free(SealedContents *contents)
{
    ARRAY_FREE(contents->files);
    ARRAY_FREE(contents->variables);
    ARRAY_FREE(contents->links_left_out);
    arena_free(&contents->arena);
}

const char *study_resolve(const Study *study, const char *path, Arena *arena)
{
    /* Alone, "-" would mean standard input. */
    bool needs_folder = !*study->folder && strcmp(path, "-") == 0;
    return arena_printf(arena, "%s%s", needs_folder ? "./" : study->folder, path);
}

static void add_step(Text *path, Slice step)
{
    Slice last = slice_file_name(text_slice(path));
    if (slice_is(step, "..") && last.len && !slice_is(last, "..")) {
        text_truncate(path, path->len - MIN(last.len + 1, path->len));
    } else if (step.len && !slice_is(step, ".")) {
        text_separate(path, "/");
        text_add_slice(path, step);
    }
}

bool study_tidy_path(const char *path, Arena *arena, const char **tidy, Error *error)
{
    *tidy = "";
    if (!*path)
        return error_set(error, "a path is empty; name a file or a folder");
    if (strchr("/\\", *path) ||
        (isalpha((unsigned char)*path) && path[1] == ':' && path[2] && strchr("/\\", path[2])))
        return error_set(
            error,
            "%.600s is an absolute path; write it relative to the study, so that both can move",
            path);
    Text text = {0};
    for (const char *step = path; *step; step += *step != 0) {
        size_t len = strcspn(step, "/\\");
        add_step(&text, (Slice){step, len});
        step += len;
    }
    *tidy = arena_strdup(arena, text.len ? text_str(&text) : ".");
    text_free(&text);
    return true;
}

size_t study_levels_up(const char *tidy)
{
    size_t levels = 0;
    for (Slice rest = slice_of(tidy); slice_starts(rest, "../") || slice_is(rest, "..");
         rest = slice_from(rest, 3))
        levels++;
    return levels;
}

const char *study_path_between(const char *folder, const char *path, Arena *arena)
{
    Text text = {0};
    for (bool shared = true; *(folder += strspn(folder, "/"));) {
        size_t len = strcspn(folder, "/");
        path += strspn(path, "/");
        shared = shared && len == strcspn(path, "/") && strncmp(folder, path, len) == 0;
        if (shared)
            path += len;
        else
            add_step(&text, slice_of(".."));
        folder += len;
    }
    add_step(&text, slice_of(path + strspn(path, "/")));
    const char *between = arena_strdup(arena, text.len ? text_str(&text) : ".");
    text_free(&text);
    return between;
}

const char *study_setting(StudySettings settings, const char *key)
{
    for (size_t i = 0; i < settings.count; i++)
        if (strcmp(settings.items[i].key, key) == 0)
            return settings.items[i].value;
    return NULL;
}

bool study_inputs_load_alike(const StudyInput *a, const StudyInput *b)
{
    bool alike = strcmp(a->path, b->path) == 0 && a->symbols.count == b->symbols.count;
    for (size_t i = 0; alike && i < a->symbols.count; i++)
        alike = strcmp(a->symbols.items[i], b->symbols.items[i]) == 0;
    return alike;
}

InputSpan study_loaded(const Workspace *workspace, InputRefs refs, Arena *arena)
{
    const StudyInput *entries = workspace->study->inputs.items;
    size_t room = 0;
    for (size_t i = 0; i < refs.count; i++)
        room += entries[refs.items[i]].loaded_count;
    const Input **inputs = arena_alloc(arena, room * sizeof *inputs);
    size_t count = 0;
    for (size_t i = 0; i < refs.count; i++)
        for (size_t n = 0; n < entries[refs.items[i]].loaded_count; n++)
            inputs[count++] = workspace->inputs.items[entries[refs.items[i]].first_loaded + n];
    return (InputSpan){inputs, count};
}
