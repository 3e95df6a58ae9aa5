#include "loaders/io/spool.h"

#include <errno.h>
#include <fcntl.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/core/column.h"

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

void anchor_temporary_folder(void)
{
    char *absolute = *temporary_folder() == '/' ? NULL : realpath(temporary_folder(), NULL);
    if (absolute)
        setenv("TMPDIR", absolute, true);
    free(absolute);
}

bool write_all(int fd, Slice bytes)
{
    while (bytes.len) {
        ssize_t written = write(fd, bytes.data, bytes.len);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = slice_from(bytes, written < 0 ? 0 : (size_t)written);
    }
    return true;
}

int empty_spool(Error *error)
{
    Source nothing = source_from_bytes(slice_of(""));
    int fd = spool_source(&nothing, error);
    source_close(&nothing);
    return fd;
}

void spill_columns(void)
{
    Error unused;
    int fd = empty_spool(&unused);
    if (fd >= 0)
        columns_spill_to(fd);
}

int spool_source(Source *source, Error *error)
{
    const char *folder = temporary_folder();
    Text name = {0};
    text_printf(&name, "%s/clrlens-XXXXXX", folder);
    int fd = mkstemp(name.data);
    bool ok = fd >= 0 && unlink(name.data) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0;
    for (Slice next; ok && (next = source_peek(source, 1)).len; source_skip(source, next.len))
        ok = write_all(fd, next);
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
