#include "cli/output_check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/study_loading.h"
#include "lab/files/output_guard.h"
#include "loaders/study/study.h"
#include "views/pgo/view.h"
#include "views/study/gates.h"

static void add_study_paths(const char *path, Arena *arena, Paths *out)
{
    Error unused; /* loading reports it */
    Study *study = study_kind_of(path, false) == STUDY_FILE ? study_read(path, &unused) : NULL;
    size_t first = out->count;
    if (study && study_check_gates(study, &unused))
        study_named_paths(study, &study->arena, out);
    for (size_t i = first; i < out->count; i++)
        out->items[i] = arena_strdup(arena, study_resolve(study, out->items[i], arena));
    study_free(study);
}

/* Any word of a command may name a file. Its folders are not ours to search. */
static void add_program_paths(char *const *words, Arena *arena, Paths *out)
{
    const char *search = getenv("PATH");
    for (Slice rest = slice_of(search ? search : ""); *words && rest.len;) {
        Slice folder = slice_take_until(&rest, ":");
        ARRAY_PUSH(*out, arena_printf(arena, "%.*s/%s", (int)folder.len, folder.data, *words));
    }
    for (; *words; words++) {
        const char *word = strchr(*words, '=') && **words == '-' ? strchr(*words, '=') + 1 : *words;
        struct stat status;
        if (stat(word, &status) == 0 && S_ISREG(status.st_mode))
            ARRAY_PUSH(*out, word);
    }
}

bool output_check(const Arguments *arguments, Error *error)
{
    const char *format = arguments->writer ? arguments->writer->name : "text";
    if (arguments->tool)
        format = arguments->tool->never_replaces  ? NULL
                 : arguments->tool->output_format ? arguments->tool->output_format
                                                  : format;
    if (!format || !arguments->output || strcmp(arguments->output, "-") == 0)
        return true;
    Arena arena = {0};
    Paths inputs = {0};
    for (size_t i = 0; i < arguments->paths.count; i++) {
        ARRAY_PUSH(inputs, arguments->paths.items[i].path);
        add_study_paths(arguments->paths.items[i].path, &arena, &inputs);
    }
    for (size_t i = 0; i < arguments->symbol_places.count; i++)
        ARRAY_PUSH(inputs, arguments->symbol_places.items[i]);
    for (size_t i = 0; i < arguments->query.settings.count; i++) {
        const Setting *setting = &arguments->query.settings.items[i];
        if (gate_option_takes_path(setting->option))
            ARRAY_PUSH(inputs, setting->value);
        else if (setting->option == &OPTION_PIN)
            ARRAY_PUSH(inputs, arena_copy(&arena, setting->value,
                                          slice_find_last(slice_of(setting->value), ':')));
    }
    if (arguments->program)
        add_program_paths(arguments->program, &arena, &inputs);
    bool ok = output_guard_check(
        &(PlannedOutput){arguments->output, format, {inputs.items, inputs.count}}, error);
    ARRAY_FREE(inputs);
    arena_free(&arena);
    return ok;
}
