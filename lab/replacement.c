#include "lab/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_STEM = 200, MOST_TRIES = 1000 };

/* In a container each run has the same pid, so one that was killed may have left our first choice.
 */
static int open_temporary(Replacement *file)
{
    const char *slash = strrchr(file->path, '/');
    size_t stem_end = (slash ? (size_t)(slash - file->path) + 1 : 0) + LONGEST_STEM;
    int fd = -1;
    for (int n = 0; n == 0 || (fd < 0 && errno == EEXIST && n < MOST_TRIES); n++) {
        text_clear(&file->temporary);
        text_add_slice(&file->temporary, slice_until(slice_of(file->path), stem_end));
        text_printf(&file->temporary, ".%ld.tmp", (long)getpid() + n);
        fd = open(file->temporary.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    return fd;
}

int replacement_open(Replacement *file, const char *path)
{
    *file = (Replacement){.path = path};
    struct stat old;
    bool exists = lstat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return -1;
    if (exists && !S_ISREG(old.st_mode))
        return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    int fd = open_temporary(file);
    if (fd < 0)
        replacement_end(file, false);
    else if (exists) /* a private file stays private */
        fchmod(fd, old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    return fd;
}

bool replacement_keep(const Replacement *file)
{
    return !file->temporary.len || rename(file->temporary.data, file->path) == 0;
}

void replacement_end(Replacement *file, bool discards)
{
    int cause = errno;
    if (discards && file->temporary.len)
        unlink(file->temporary.data);
    text_free(&file->temporary);
    errno = cause;
}
