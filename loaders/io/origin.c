#include "loaders/io/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loaders/io/spool.h"
#include "loaders/io/unpack.h"

Origin *origin_keep(const Origin *origin)
{
    size_t path_size = strlen(origin->path) + 1;
    Origin *copy = xmalloc(sizeof *copy + path_size, 1);
    *copy = *origin;
    copy->path = memcpy(copy + 1, origin->path, path_size);
    if (origin->spool >= 0) {
        copy->spool = fcntl(origin->spool, F_DUPFD_CLOEXEC, 0);
        copy->repeatable = copy->spool >= 0;
    }
    return copy;
}

void origin_free(Origin *origin)
{
    if (origin && origin->spool >= 0)
        close(origin->spool);
    free(origin);
}

/* A file that only grew, as a running capture does, still holds the bytes that were loaded. */
static bool still_holds(const struct stat *seen, const struct stat *now)
{
    bool untouched = now->st_size == seen->st_size && now->st_mtim.tv_sec == seen->st_mtim.tv_sec &&
                     now->st_mtim.tv_nsec == seen->st_mtim.tv_nsec;
    return now->st_ino == seen->st_ino && (untouched || now->st_size > seen->st_size);
}

static int open_packed(const Origin *origin, Error *error)
{
    if (!origin->repeatable) {
        error_set(error, "a pipe cannot be read twice; save it to a file and open that");
        return -1;
    }
    int fd = origin->spool >= 0 ? fcntl(origin->spool, F_DUPFD_CLOEXEC, 0)
                                : open(origin->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat now;
    if (fd < 0) {
        error_set(error, "cannot open it again: %s; put it back, or reload", strerror(errno));
    } else if (origin->spool < 0 && (fstat(fd, &now) != 0 || !still_holds(&origin->seen, &now))) {
        error_set(error, "the file changed after it was loaded; reload it");
        close(fd);
        fd = -1;
    }
    return fd;
}

typedef struct {
    uint32_t ordinal;
    int fd;
} WantedMember;

static bool spool_wanted(void *context, const Member *member, Error *error)
{
    WantedMember *wanted = context;
    if (member->ordinal != wanted->ordinal)
        return true;
    wanted->fd = spool_source(member->source, error);
    return false;
}

int origin_open(const Origin *origin, Error *error)
{
    return origin_open_watched(origin, NULL, error);
}

int origin_open_watched(const Origin *origin, const Progress *progress, Error *error)
{
    int fd = open_packed(origin, error);
    if (fd < 0 || !origin->packed)
        return fd;
    WantedMember wanted = {origin->ordinal, -1};
    Source source = source_from_fd(fd, origin->path, progress);
    if (unpack_walk(&source, spool_wanted, &wanted, error, error))
        error_set(error, "the archive changed after it was loaded; reload it");
    source_close(&source);
    close(fd);
    return wanted.fd;
}
