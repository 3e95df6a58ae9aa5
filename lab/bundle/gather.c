#include "lab/bundle/gather.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/bundle/layout.h"
#include "lab/bundle/variables.h"
#include "lab/files/files.h"
#include "loaders/cse/folder.h"
#include "model/core/sort.h"
#include "model/native/chain.h"

enum { DEEPEST_FOLDER = 64 };

typedef struct {
    Arena *arena;
    SealedContents *contents;
    ARRAY(SealedFile) files;    /* with tidy paths, and perhaps twice */
    ARRAY(const char *) places; /* the real paths that a file may lie in */
    size_t levels_up;
    Error *error;
} Gathering;

/* What to take from a folder. */
typedef struct {
    const char *role;
    bool (*wants)(Slice name); /* NULL for all, which no verdict rests on */
} Selection;

static void allow_place(Gathering *gathering, const char *path)
{
    const char *real = file_real_path(path, gathering->arena);
    if (real)
        ARRAY_PUSH(gathering->places, real);
}

static bool leads_out(const Gathering *gathering, const char *path)
{
    const char *real = file_real_path(path, gathering->arena);
    for (size_t i = 0; real && i < gathering->places.count; i++) {
        Slice rest = slice_of(real);
        if (slice_take_prefix(&rest, gathering->places.items[i]) &&
            (!rest.len || *rest.data == '/'))
            return false;
    }
    return real != NULL;
}

static bool add_file(Gathering *gathering, const char *path, const char *role)
{
    SealedFile file = {.role = role};
    if (leads_out(gathering, path))
        return error_set(gathering->error,
                         "%.400s: a gate reads it, but it is a link that leads out of its folder, "
                         "to %.400s; copy the file there, or name the link in \"attach\"",
                         path, file_real_path(path, gathering->arena));
    if (!study_tidy_path(path, gathering->arena, &file.path, gathering->error))
        return false;
    gathering->levels_up = MAX(gathering->levels_up, study_levels_up(file.path));
    ARRAY_PUSH(gathering->files, file);
    return true;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool add_folder(Gathering *gathering, const char *path, Selection selection, int depth)
{
    struct dirent **entries = NULL;
    if (depth == DEEPEST_FOLDER)
        return error_set(gathering->error, "%.800s: more than %d folders deep, which is the limit",
                         path, depth);
    int count = scandir(path, &entries, is_visible, alphasort);
    if (count < 0)
        return error_set(gathering->error, "%s: cannot list: %s; check its permissions", path,
                         strerror(errno));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        struct stat status;
        const char *child = arena_printf(gathering->arena, "%s/%s", path, entries[i]->d_name);
        bool is_wanted = !selection.wants || selection.wants(slice_of(entries[i]->d_name));
        free(entries[i]);
        if (!ok)
            continue;
        /* As the loader does, it follows a link to a file and not one to a folder. */
        if (lstat(child, &status) == 0 && S_ISDIR(status.st_mode))
            ok = add_folder(gathering, child, selection, depth + 1);
        else if (!selection.wants && leads_out(gathering, child))
            ARRAY_PUSH(gathering->contents->links_left_out, child);
        else if (is_wanted && stat(child, &status) == 0 && S_ISREG(status.st_mode))
            ok = add_file(gathering, child, selection.role);
    }
    free(entries);
    return ok;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool add_path(Gathering *gathering, const char *path, Selection selection)
{
    return is_folder(path) ? add_folder(gathering, path, selection, 0)
                           : add_file(gathering, path, selection.role);
}

static bool is_assembly(Slice name)
{
    Slice ending = slice_from(name, slice_find_last(name, '.'));
    return slice_equal_in_any_case(ending, slice_of(".dll")) ||
           slice_equal_in_any_case(ending, slice_of(".exe"));
}

/* The files of a search's folder that its loaders open. */
static bool belongs_to_search(Slice name)
{
    return slice_ends(name, ".dasm") || slice_ends(name, "-report.json") ||
           slice_is(name, CSE_TABLE_FILE) || slice_is(name, CSE_ERROR_FILE) ||
           slice_is(name, "bdn_collect_etl.txt");
}

static bool add_input(Gathering *gathering, const Input *input)
{
    const char *search = input->cse ? input->cse->folder : NULL;
    if (strcmp(input->format, "perf-data") == 0)
        return error_set(gathering->error,
                         "%.800s: its names come from files of this machine, which a bundle would "
                         "lack; give the study the output of `perf script -F +pid` instead",
                         input->name);
    return (is_folder(input->path) || add_file(gathering, input->path, "input")) &&
           (!input->unread_peer_path || add_file(gathering, input->unread_peer_path, "input")) &&
           (!search || leads_out(gathering, search) ||
            add_folder(gathering, search, (Selection){"input", belongs_to_search}, 0));
}

/* Of a symbol folder, which may be a whole store, only what the trace's code needs. */
static bool add_symbols(Gathering *gathering, const Input *input)
{
    const NativeCode *native = input->trace ? &input->trace->native : input->symbols;
    if (!native || !native->store)
        return true;
    if (input->trace)
        native_use_all_files(input->trace);
    /* They are looked for beside the trace too. */
    size_t named = gathering->places.count;
    allow_place(gathering, file_folder(input->path, gathering->arena));
    bool ok = true;
    for (size_t i = 0; ok && i < native->store->used.count; i++)
        ok = add_file(gathering, native->store->used.items[i].path, "symbols");
    gathering->places.count = named;
    return ok;
}

static bool add_all(Gathering *gathering, const Workspace *workspace, const GatherRequest *request)
{
    const Study *study = workspace->study;
    for (size_t i = 0; i < request->named.count; i++) {
        allow_place(gathering, request->named.items[i]);
        gathering->levels_up = MAX(gathering->levels_up, study_levels_up(request->named.items[i]));
    }
    bool ok = true;
    for (size_t i = 0; ok && i < workspace->inputs.count; i++)
        ok = add_input(gathering, workspace->inputs.items[i]);
    for (size_t i = 0; ok && i < study->inputs.count; i++)
        ok = !study->inputs.items[i].build.path ||
             add_file(gathering, study->inputs.items[i].build.path, "build");
    for (size_t i = 0; ok && i < workspace->inputs.count; i++)
        ok = add_symbols(gathering, workspace->inputs.items[i]);
    for (size_t i = 0; ok && i < request->assemblies.count; i++)
        ok =
            add_path(gathering, request->assemblies.items[i], (Selection){"assembly", is_assembly});
    for (size_t i = 0; ok && i < study->attachments.count; i++)
        ok = add_path(gathering, study->attachments.items[i], (Selection){.role = "attachment"});
    return ok;
}

/* The last folders of the study's own path: as many as its paths climb, so that they still hold. */
static bool find_home(const Gathering *gathering, const char **home, Error *error)
{
    const char *folder = file_real_path(".", gathering->arena);
    if (!folder)
        return error_set(error, "cannot tell where the study is: %s", strerror(errno));
    Slice above = slice_of(strcmp(folder, "/") == 0 ? "" : folder);
    size_t climbed = 0;
    for (; climbed < gathering->levels_up && above.len; climbed++) {
        do
            above.len--;
        while (above.data[above.len] != '/');
    }
    *home =
        arena_printf(gathering->arena, BUNDLE_FILES "%s", climbed ? folder + above.len + 1 : "");
    return climbed == gathering->levels_up ||
           error_set(error, "a path in the study has too many ../ parts; shorten it");
}

static const char *member_for(const char *home, const char *path, Arena *arena)
{
    Slice folder = slice_of(home);
    folder.len -= slice_ends(folder, "/");
    for (size_t up = study_levels_up(path); up > 0; up--, path += strlen("../"))
        folder.len = slice_find_last(folder, '/');
    return arena_printf(arena, "%.*s/%s", (int)folder.len, folder.data, path);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool changed_since(int fd, struct timespec loaded)
{
    struct stat status;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    /* A time in the future is that of a file server's clock. */
    return fstat(fd, &status) == 0 && is_later(status.st_mtim, loaded) &&
           !is_later(status.st_mtim, now);
}

static bool seal_file(BundleWriter *writer, const char *member, SealedFile *file,
                      struct timespec loaded, Error *error)
{
    struct stat status;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_set(error, "%s: cannot open: %s; check the path and its permissions",
                         file->path, strerror(errno));
    file->bytes = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    bool ok =
        bundle_add_file(writer, member, fd, error) &&
        (!changed_since(fd, loaded) ||
         error_set(error, "%s: changed while the study was checked; wait until it is finished",
                   file->path));
    close(fd);
    return ok;
}

bool bundle_gather(BundleWriter *writer, const Workspace *workspace, const GatherRequest *request,
                   const char **study_member, SealedContents *contents, Error *error)
{
    const Study *study = workspace->study;
    Gathering gathering = {&contents->arena, contents, .error = error};
    const char *home = "";
    bool ok = add_all(&gathering, workspace, request) && find_home(&gathering, &home, error);
    const char **members = xcalloc(gathering.files.count, sizeof *members);
    for (size_t i = 0; ok && i < gathering.files.count; i++)
        members[i] = member_for(home, gathering.files.items[i].path, gathering.arena);
    *study_member = member_for(home, study->file_name, gathering.arena);
    ARRAY_PUSH(contents->files, (SealedFile){arena_strdup(gathering.arena, study->file_name),
                                             "study", study->text.len});
    ok = ok && bundle_add_bytes(writer, *study_member, study->text, error);
    uint32_t *order = sort_new_ids(ok ? gathering.files.count : 0, sort_by_string, members);
    for (size_t i = 0; ok && i < gathering.files.count; i++) {
        const char *member = members[order[i]];
        SealedFile file = gathering.files.items[order[i]];
        if (strcmp(member, *study_member) == 0 || (i && strcmp(member, members[order[i - 1]]) == 0))
            continue;
        ok = seal_file(writer, member, &file, request->loaded, error);
        ARRAY_PUSH(contents->files, file);
        bundle_list_variables(file.path, contents);
    }
    free(order);
    free((void *)members);
    ARRAY_FREE(gathering.files);
    ARRAY_FREE(gathering.places);
    return ok;
}

static bool is_read(Strings read, const Input *input)
{
    for (size_t i = 0; i < read.count; i++)
        if (strcmp(read.items[i], input->path) == 0)
            return true;
    return false;
}

Workspace bundle_narrow(Workspace *workspace, Strings read, Study *study)
{
    Arena *arena = &workspace->arena;
    *study = *workspace->study;
    study->inputs.items = arena_alloc(arena, study->inputs.count * sizeof(StudyInput));
    Input **kept = arena_alloc(arena, workspace->inputs.count * sizeof(Input *));
    size_t count = 0;
    for (size_t i = 0; i < study->inputs.count; i++) {
        StudyInput *entry = &study->inputs.items[i];
        *entry = workspace->study->inputs.items[i];
        Input **loaded = workspace->inputs.items + entry->first_loaded;
        bool any_is_read = false;
        for (size_t n = 0; n < entry->loaded_count; n++)
            any_is_read |= is_read(read, loaded[n]);
        entry->first_loaded = count;
        for (size_t n = 0; n < entry->loaded_count; n++)
            if (!any_is_read || is_read(read, loaded[n]))
                kept[count++] = loaded[n];
        entry->loaded_count = count - entry->first_loaded;
    }
    Workspace narrow = *workspace;
    narrow.study = study;
    narrow.inputs.items = kept;
    narrow.inputs.count = count;
    return narrow;
}
