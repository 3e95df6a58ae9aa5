#include "loaders/native/open_file.h"

#include <errno.h>
#include <unistd.h>

OpenFile open_file_of(int fd)
{
    struct stat status;
    OpenFile file = {.fd = fd};
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        open_file_close(&file);
        return file;
    }
    return (OpenFile){fd, (uint64_t)status.st_size, status.st_mtim};
}

void open_file_close(OpenFile *file)
{
    if (file->fd >= 0)
        close(file->fd);
    *file = CLOSED_FILE;
}

bool open_file_read(const OpenFile *file, uint64_t offset, void *into, size_t len)
{
    if (offset > file->size || len > file->size - offset)
        return false;
    for (size_t done = 0; done < len;) {
        ssize_t got = pread(file->fd, (char *)into + done, len - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got < 0 ? 0 : (size_t)got;
    }
    struct stat now;
    return fstat(file->fd, &now) == 0 && now.st_mtim.tv_sec == file->modified.tv_sec &&
           now.st_mtim.tv_nsec == file->modified.tv_nsec;
}

Cursor open_file_part(const OpenFile *file, uint64_t offset, uint64_t len, Arena *arena)
{
    if (offset > file->size || len > file->size - offset)
        return (Cursor){.failed = true};
    void *bytes = arena_alloc(arena, (size_t)len + 1);
    return open_file_read(file, offset, bytes, (size_t)len) ? cursor_on(bytes, (size_t)len)
                                                            : (Cursor){.failed = true};
}
