#include "lab/experiment/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/real_path.h"
#include "loaders/io/origin.h"

const char *folder_of(const char *path, Arena *arena)
{
    size_t slash = slice_find_last(slice_of(path), '/');
    return path[slash] ? arena_copy(arena, path, slash ? slash : 1) : ".";
}

const char *relative_path(const char *folder, const char *path, Arena *arena)
{
    const char *ups = "";
    for (; strcmp(folder, "/") != 0; folder = folder_of(folder, arena)) {
        size_t len = strlen(folder);
        if (strncmp(path, folder, len) == 0 && path[len] == '/')
            return arena_printf(arena, "%s%s", ups, path + len + 1);
        ups = arena_printf(arena, "%s../", ups);
    }
    return path;
}

const char *own_program(Arena *arena)
{
    const char *path = real_path("/proc/self/exe", arena);
    /* The portable build runs under a loader of its own, which a script starts. */
    if (path && slice_ends(slice_of(path), "/libexec/loader"))
        return real_path(arena_printf(arena, "%s/../bin/clrlens", folder_of(path, arena)), arena);
    return path;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool make_folders(const char *path)
{
    char *parent = xstrdup(path);
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(parent, 0777);
    }
    free(parent);
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool replace_file(const char *path, Slice bytes)
{
    Arena arena = {0};
    /* The dot hides it from whoever opens the folder meanwhile. */
    const char *temporary = arena_printf(&arena, "%s/.%s.tmp", folder_of(path, &arena),
                                         slice_file_name(slice_of(path)).data);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && write_all(fd, bytes);
    ok = fd >= 0 && close(fd) == 0 && ok && rename(temporary, path) == 0;
    int problem = errno;
    if (!ok)
        unlink(temporary);
    arena_free(&arena);
    errno = problem;
    return ok;
}

const char *filled_in(const char *text, const char *placeholder, const char *value, Arena *arena)
{
    Text out = {0};
    for (const char *at = NULL; (at = strstr(text, placeholder)); text = at + strlen(placeholder)) {
        text_append(&out, text, (size_t)(at - text));
        text_add(&out, value);
    }
    const char *filled = arena_printf(arena, "%s%s", text_str(&out), text);
    text_free(&out);
    return filled;
}
