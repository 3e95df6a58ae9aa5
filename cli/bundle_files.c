/* Finds the files of a study, and gives each its place in the bundle. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/bundle_parts.h"
#include "lab/bundle/layout.h"
#include "lab/files.h"
#include "model/core/sort.h"
#include "model/native/chain.h"
#include "views/study/gates.h"

enum { DEEPEST_FOLDER = 64 };

typedef struct {
    Arena *arena;
    Paths files; /* tidy, and relative to the study */
    size_t levels_up;
} Gathering;

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool gather_folder(Gathering *gathering, const char *path, int depth, Error *error)
{
    struct dirent **entries = NULL;
    if (depth == DEEPEST_FOLDER)
        return error_set(error, "%.800s: more than %d folders deep, which is the limit", path,
                         depth);
    int count = scandir(path, &entries, is_visible, NULL);
    if (count < 0)
        return error_set(error, "%s: cannot list: %s; check its permissions", path,
                         strerror(errno));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        struct stat status;
        const char *child = strcmp(path, ".") == 0
                                ? arena_strdup(gathering->arena, entries[i]->d_name)
                                : arena_printf(gathering->arena, "%s/%s", path, entries[i]->d_name);
        free(entries[i]);
        /* As the loader does, it follows a link to a file and not one to a folder. */
        if (ok && lstat(child, &status) == 0 && S_ISDIR(status.st_mode))
            ok = gather_folder(gathering, child, depth + 1, error);
        else if (stat(child, &status) == 0 && S_ISREG(status.st_mode))
            ARRAY_PUSH(gathering->files, child);
    }
    free(entries);
    return ok;
}

static bool gather(Gathering *gathering, const char *path, Error *error)
{
    struct stat status;
    gathering->levels_up = MAX(gathering->levels_up, path_levels_up(path));
    if (stat(path, &status) != 0)
        return error_set(error, "%s: cannot open: %s; check the path and its permissions", path,
                         strerror(errno));
    if (S_ISDIR(status.st_mode))
        return gather_folder(gathering, path, 0, error);
    ARRAY_PUSH(gathering->files, path);
    return true;
}

/* Of a symbol folder, which may be a whole store, only what the trace's code needs. */
static bool list_symbol_files(const Input *input, Arena *arena, Paths *named, Error *error)
{
    const NativeCode *native = input->trace ? &input->trace->native : input->symbols;
    if (!native || !native->store)
        return true;
    if (input->trace)
        native_use_all_files(input->trace);
    for (size_t i = 0; i < native->store->used.count; i++) {
        const char *tidy = NULL;
        if (!study_tidy_path(native->store->used.items[i].path, arena, &tidy, error))
            return false;
        ARRAY_PUSH(*named, tidy);
    }
    return true;
}

static bool gather_all(Gathering *gathering, const Workspace *workspace, Error *error)
{
    const Study *study = workspace->study;
    Paths named = {0};
    study_option_paths(study, gathering->arena, &named);
    for (size_t i = 0; i < study->attachments.count; i++)
        ARRAY_PUSH(named, study->attachments.items[i]);
    for (size_t i = 0; i < study->inputs.count; i++) {
        const StudyInput *input = &study->inputs.items[i];
        ARRAY_PUSH(named, input->path);
        if (input->build.path)
            ARRAY_PUSH(named, input->build.path);
        for (size_t n = 0; n < input->symbols.count; n++)
            gathering->levels_up =
                MAX(gathering->levels_up, path_levels_up(input->symbols.items[n]));
    }
    bool ok = true;
    for (size_t i = 0; ok && i < workspace->inputs.count; i++)
        ok = list_symbol_files(workspace->inputs.items[i], gathering->arena, &named, error);
    for (size_t i = 0; ok && i < named.count; i++)
        ok = gather(gathering, named.items[i], error);
    ARRAY_FREE(named);
    return ok;
}

/* The last folders of the study's own path: as many as its paths climb, so that they still hold. */
static bool find_home(const Gathering *gathering, const char **home, Error *error)
{
    const char *folder = real_path(".", gathering->arena);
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
           error_set(error, "a path of the study climbs past the root; shorten it");
}

static const char *member_for(const char *home, const char *path, Arena *arena)
{
    Slice folder = slice_of(home);
    folder.len -= slice_ends(folder, "/");
    for (size_t up = path_levels_up(path); up > 0; up--, path += strlen("../"))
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

static bool seal_file(BundleWriter *writer, const char *member, const char *path,
                      struct timespec loaded, Error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_set(error, "%s: cannot open: %s; check its permissions", path,
                         strerror(errno));
    bool ok =
        bundle_add_file(writer, member, fd, error) &&
        (!changed_since(fd, loaded) ||
         error_set(error, "%s: changed after it was judged; wait until it is finished", path));
    close(fd);
    return ok;
}

bool seal_files(BundleWriter *writer, Workspace *workspace, struct timespec loaded,
                const char **study_member, size_t *count, Error *error)
{
    const Study *study = workspace->study;
    Gathering gathering = {.arena = &workspace->arena};
    const char *home = "";
    bool ok = gather_all(&gathering, workspace, error) && find_home(&gathering, &home, error);
    const char **members = xcalloc(gathering.files.count, sizeof *members);
    for (size_t i = 0; ok && i < gathering.files.count; i++)
        members[i] = member_for(home, gathering.files.items[i], gathering.arena);
    *study_member = member_for(home, study->file_name, gathering.arena);
    *count = 1;
    ok = ok && bundle_add_bytes(writer, *study_member, study->text, error);
    uint32_t *order = sorted_ids(ok ? gathering.files.count : 0, by_string, members);
    for (size_t i = 0; ok && i < gathering.files.count; i++) {
        const char *member = members[order[i]];
        if (strcmp(member, *study_member) == 0 || (i && strcmp(member, members[order[i - 1]]) == 0))
            continue;
        ok = seal_file(writer, member, gathering.files.items[order[i]], loaded, error);
        ++*count;
    }
    free(order);
    free((void *)members);
    ARRAY_FREE(gathering.files);
    return ok;
}
