#include "lab/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loaders/io/spool.h"

const char *file_real_path(const char *path, Arena *arena)
{
    char *real = realpath(path, NULL);
    const char *copy = real ? arena_strdup(arena, real) : NULL;
    free(real);
    return copy;
}

const char *file_folder(const char *path, Arena *arena)
{
    size_t slash = slice_find_last(slice_of(path), '/');
    return path[slash] ? arena_copy(arena, path, slash ? slash : 1) : ".";
}

const char *file_relative_path(const char *folder, const char *path, Arena *arena)
{
    const char *ups = "";
    for (; strcmp(folder, "/") != 0; folder = file_folder(folder, arena)) {
        size_t len = strlen(folder);
        if (strncmp(path, folder, len) == 0 && path[len] == '/')
            return arena_printf(arena, "%s%s", ups, path + len + 1);
        ups = arena_printf(arena, "%s../", ups);
    }
    return path;
}

const char *file_own_program(Arena *arena)
{
    const char *path = file_real_path("/proc/self/exe", arena);
    /* The portable build runs under a loader of its own, which a script starts. */
    if (path && slice_ends(slice_of(path), "/libexec/loader"))
        return file_real_path(arena_printf(arena, "%s/../bin/clrlens", file_folder(path, arena)),
                              arena);
    return path;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_read_json(const char *path, JsonDocument *document, Error *error)
{
    *document = (JsonDocument){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, "cannot open: %s; check the path", strerror(errno));
    Source source = source_from_fd(fd, path, NULL);
    bool ok = json_read(&source, document, error);
    source_close(&source);
    close(fd);
    return ok;
}

Slice file_of_process(uint64_t pid, const char *name, Arena *arena)
{
    FILE *file = fopen(arena_printf(arena, "/proc/%" PRIu64 "/%s", pid, name), "re");
    Text text = {0};
    for (size_t got = 1; file && got; text_truncate(&text, text.len + got))
        got = fread(text_room(&text, BUFSIZ), 1, BUFSIZ, file);
    if (file)
        fclose(file);
    Slice content = {arena_copy(arena, text_str(&text), text.len), text.len};
    text_free(&text);
    return content;
}

FILE *file_temporary_stream(Error *error)
{
    int fd = spool_new(error);
    if (fd < 0)
        return NULL;
    FILE *stream = fdopen(fd, "w+");
    if (!stream)
        alloc_fail();
    return stream;
}

bool file_make_folders(const char *path)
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

void file_remove_tree(const char *path)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool file_write_error(Error *error, const char *path)
{
    bool lacks_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return error_set(error, "%.800s: cannot write: %s; %s, or send it elsewhere", path,
                     strerror(errno),
                     lacks_room ? "free some space" : "check the path and its permissions");
}

const char *file_fill_in(const char *text, const char *placeholder, const char *value, Arena *arena)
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

long file_kernel_setting(const char *name)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/sys/kernel/%s", name);
    FILE *file = fopen(text, "re");
    long value = file && fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : -1;
    if (file)
        fclose(file);
    return value;
}
