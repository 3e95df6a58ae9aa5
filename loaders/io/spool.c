#include "loaders/io/spool.h"

#include <errno.h>
#include <fcntl.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/core/column.h"
#include "model/core/threads.h"

const char *spool_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

void spool_anchor_folder(void)
{
    char *absolute = *spool_folder() == '/' ? NULL : realpath(spool_folder(), NULL);
    if (absolute)
        setenv("TMPDIR", absolute, true);
    free(absolute);
}

bool spool_write_all(int fd, Slice bytes)
{
    while (bytes.len) {
        ssize_t written = write(fd, bytes.data, bytes.len);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = slice_from(bytes, written < 0 ? 0 : (size_t)written);
    }
    return true;
}

int spool_new(Error *error)
{
    Source nothing = source_from_bytes(slice_of(""));
    int fd = spool_source(&nothing, error);
    source_close(&nothing);
    return fd;
}

void spool_columns(void)
{
    Error unused;
    int fd = spool_new(&unused);
    threads_use_one();
    if (fd >= 0)
        columns_spill_to(fd);
}

int spool_source(Source *source, Error *error)
{
    const char *folder = spool_folder();
    Text name = {0};
    text_printf(&name, "%s/clrlens-XXXXXX", folder);
    int fd = mkstemp(name.data);
    bool ok = fd >= 0 && unlink(name.data) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0;
    for (Slice next; ok && (next = source_peek(source, 1)).len; source_skip(source, next.len))
        ok = spool_write_all(fd, next);
    if (!ok)
        error_set(error,
                  "cannot write a temporary file in %s: %s; set TMPDIR to a folder with room",
                  folder, strerror(errno));
    else if (source->state == SOURCE_FAILED)
        ok = error_set(error, "%s", source->error.message);
    text_free(&name);
    if (!ok && fd >= 0)
        close(fd);
    return ok ? fd : -1;
}
