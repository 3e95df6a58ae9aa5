#include "cli/study_loading.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lab/bundle/extract.h"
#include "lab/bundle/open.h"
#include "loaders/format.h"
#include "loaders/io/json.h"
#include "loaders/io/scan.h"
#include "loaders/native/symbols.h"
#include "loaders/study/build_file.h"
#include "loaders/study/study.h"
#include "views/study/gates.h"

static StudyKind kind_of_content(Source *source, bool expected)
{
    Text storage = {0};
    Slice head = slice_until(source_peek(source, FORMAT_HEAD_BYTES), FORMAT_HEAD_BYTES);
    bool is_object = slice_starts(json_head(head, &storage), "{");
    text_free(&storage);
    if (is_object)
        return study_recognise(head) || (expected && !format_recognise(head)) ? STUDY_FILE
                                                                              : NO_STUDY;
    /* As when a comment stands above it. */
    if (expected && !memchr(head.data, 0, head.len) && slice_has(head, "\"" STUDY_KEY "\""))
        return STUDY_FILE;
    return expected || bundle_recognise(source) ? BUNDLE_FILE : NO_STUDY;
}

StudyKind study_kind_of(const char *path, bool expected)
{
    /* Looking into a pipe would take its bytes from the loader. */
    struct stat status;
    bool is_file = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_file ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NO_STUDY;
    Source source = source_from_fd(fd, path, NULL);
    StudyKind kind = kind_of_content(&source, expected);
    source_close(&source);
    close(fd);
    return kind;
}

/* Its verdicts must follow from what was sealed, and from nothing else on this machine. */
static bool check_confined(Study *study, Error *error)
{
    Paths paths = {0};
    study_named_paths(study, &study->arena, &paths);
    bool ok = true;
    for (size_t i = 0; ok && i < paths.count; i++)
        ok = study_levels_up(paths.items[i]) <= study->sealed_depth ||
             error_set(error, "its study names %.800s, outside the bundle; seal it again",
                       paths.items[i]);
    ARRAY_FREE(paths);
    return ok;
}

/* Nothing of where or when a file was stored may reach a verdict. */
static void make_portable(Input *input, const Study *study)
{
    size_t folder_len = strlen(study->folder);
    input->name += folder_len;
    input->path += folder_len;
    input->shares_path = true;
    if (input->bench && input->bench->date_source == DATE_FROM_FILE) {
        input->bench->date_source = DATE_UNKNOWN;
        input->bench->date = 0;
    }
}

static void borrow(Workspace *workspace, const StudyInput *from, size_t use)
{
    for (size_t i = 0; i < from->loaded_count; i++) {
        const Input *lender = workspace->inputs.items[from->first_loaded + i];
        Input *input = xmalloc(1, sizeof *input);
        *input = *lender;
        input->arena = (Arena){0};
        input->lender = lender;
        input->name = arena_printf(&input->arena, "%s#%zu", lender->name, use);
        ARRAY_PUSH(workspace->inputs, input);
    }
}

/* As on the command line, a named PDB, binary or map serves the traces, and so does their folder.
 * A bundle has only the places that something was read from. */
static bool list_places(Study *study, const StudyInput *entry, Paths *places, Error *error)
{
    for (size_t i = 0; i < entry->symbols.count; i++) {
        ARRAY_PUSH(*places, study_resolve(study, entry->symbols.items[i], &study->arena));
        if (!study->seal && access(ARRAY_LAST(*places), R_OK) != 0)
            return error_set(error, "\"symbols\": %.800s: %s; name a folder, an archive or a file",
                             ARRAY_LAST(*places), strerror(errno));
    }
    for (const StudyInput *other = study->inputs.items; other <= &ARRAY_LAST(study->inputs);
         other++)
        if (other->holds_symbols)
            ARRAY_PUSH(*places, study_resolve(study, other->path, &study->arena));
    if (entry->build.path)
        ARRAY_PUSH(*places, study_resolve(study, entry->build.path, &study->arena));
    return true;
}

static bool load_own(Workspace *workspace, const StudyInput *entry, const LoadOptions *options,
                     Error *error)
{
    Study *study = workspace->study;
    size_t arguments = workspace->arguments.count;
    Paths places = {0};
    bool ok = list_places(study, entry, &places, error);
    LoadOptions own = {.symbol_places = {places.items, places.count},
                       .progress = options->progress};
    ok = ok && load_path(workspace, study_resolve(study, entry->path, &study->arena), &own, error);
    ARRAY_FREE(places);
    workspace->arguments.count = arguments;
    for (size_t i = entry->first_loaded; i < workspace->inputs.count; i++)
        make_portable(workspace->inputs.items[i], study);
    return ok;
}

static bool read_build(Study *study, StudyInput *entry, const Progress *progress, Error *error)
{
    for (const StudyInput *other = study->inputs.items; other < entry; other++) {
        if (other->build.path && strcmp(other->build.path, entry->build.path) == 0) {
            entry->build = other->build;
            return true;
        }
    }
    return build_file_read(study_resolve(study, entry->build.path, &study->arena), progress,
                           &entry->build, &study->arena, error);
}

/* A file is read once, however many scopes the study gives it. */
static bool load_entry(Workspace *workspace, StudyInput *entry, const LoadOptions *options,
                       Error *error)
{
    Study *study = workspace->study;
    const StudyInput *first = NULL;
    size_t uses = 1;
    for (const StudyInput *other = study->inputs.items; other < entry; other++)
        if (study_inputs_load_alike(other, entry) && uses++ == 1)
            first = other;
    entry->first_loaded = workspace->inputs.count;
    if (first)
        borrow(workspace, first, uses);
    else if (!load_own(workspace, entry, options, error))
        return false;
    entry->loaded_count = workspace->inputs.count - entry->first_loaded;
    for (size_t i = entry->first_loaded; i < workspace->inputs.count; i++) {
        workspace->inputs.items[i]->scope = &entry->scope;
        workspace->inputs.items[i]->build = &entry->build;
    }
    return !entry->build.path || read_build(study, entry, options->progress, error);
}

bool study_loading_run(Workspace *workspace, Study *study, const LoadOptions *options, Error *error)
{
    workspace->study = study;
    bool ok = study_check_gates(study, error) && (!study->seal || check_confined(study, error));
    for (size_t i = 0; ok && i < study->inputs.count; i++)
        study->inputs.items[i].holds_symbols =
            symbols_are_at(study_resolve(study, study->inputs.items[i].path, &study->arena));
    for (size_t i = 0; ok && i < study->inputs.count; i++)
        ok = load_entry(workspace, &study->inputs.items[i], options, error);
    return ok;
}

bool study_loading_of_path(Workspace *workspace, const char *path, StudyKind kind,
                           const LoadOptions *options, Error *error)
{
    if (options->as_base)
        return error_set(error, "%s: a study cannot be a baseline; give its gates a \"base\"",
                         path);
    if (workspace->study)
        return error_set(error, "%s: only one study can be open; check each by itself", path);
    ARRAY_PUSH(workspace->arguments, (Argument){arena_strdup(&workspace->arena, path), false});
    Study *study =
        kind == BUNDLE_FILE ? bundle_open(path, options->progress, error) : study_read(path, error);
    return (study && study_loading_run(workspace, study, options, error)) || error_at(error, path);
}
