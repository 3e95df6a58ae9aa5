#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for O_TMPFILE */
#include "lab/bundle/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/files.h"
#include "loaders/io/spool.h"

static const char *name_of(const NewFile *file)
{
    const char *slash = strrchr(file->path, '/');
    return slash ? slash + 1 : file->path;
}

static bool is_taken(const NewFile *file)
{
    struct stat status;
    bool taken = fstatat(file->folder, name_of(file), &status, AT_SYMLINK_NOFOLLOW) == 0;
    errno = taken ? EEXIST : errno;
    return taken;
}

static bool fail(const NewFile *file, Error *error)
{
    if (errno == EEXIST)
        return error_set(error, "%s: exists, and is never overwritten; choose another name",
                         file->path);
    return error_cannot_write(error, file->path);
}

/* A nameless file leaves nothing behind when its writer is killed. */
static int open_unseen(NewFile *file)
{
#ifdef O_TMPFILE
    int fd = access("/proc/self/fd", F_OK) == 0
                 ? openat(file->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                 : -1;
    if (fd >= 0)
        return fd;
#endif
    text_printf(&file->temporary, ".clrlens-%ld.tmp", (long)getpid());
    unlinkat(file->folder, file->temporary.data, 0);
    return openat(file->folder, file->temporary.data, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
                  0666);
}

bool new_file_open(NewFile *file, const char *path, Error *error)
{
    *file = (NewFile){.fd = -1, .path = path};
    if (!*name_of(file))
        return error_set(error, "%s: names a folder; give the file a name", path);
    char *folder = xstrndup(path, (size_t)(name_of(file) - path));
    file->folder = open(*folder ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    if (file->folder >= 0 && !is_taken(file) && (file->fd = open_unseen(file)) >= 0)
        return true;
    fail(file, error);
    new_file_close(file);
    return false;
}

bool new_file_write(NewFile *file, Slice bytes, Error *error)
{
    return write_all(file->fd, bytes) || fail(file, error);
}

static bool give_name(NewFile *file)
{
    char own[48];
    snprintf(own, sizeof own, "/proc/self/fd/%d", file->fd);
    const char *from = file->temporary.len ? file->temporary.data : own;
    if (linkat(file->folder, from, file->folder, name_of(file), AT_SYMLINK_FOLLOW) == 0)
        return true;
    /* Some file systems have no links either. */
    return file->temporary.len && !is_taken(file) &&
           renameat(file->folder, from, file->folder, name_of(file)) == 0;
}

bool new_file_keep(NewFile *file, Error *error)
{
    return (fsync(file->fd) == 0 && give_name(file)) || fail(file, error);
}

void new_file_close(NewFile *file)
{
    if (file->temporary.len)
        unlinkat(file->folder, file->temporary.data, 0);
    if (file->fd >= 0)
        close(file->fd);
    if (file->folder >= 0)
        close(file->folder);
    text_free(&file->temporary);
}
