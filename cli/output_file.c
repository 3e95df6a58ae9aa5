#include "cli/output_file.h"

#include <errno.h>
#include <unistd.h>

#include "lab/files.h"

bool output_open(OutputFile *output, const char *path, Error *error)
{
    *output = (OutputFile){.stream = stdout};
    if (!path || strcmp(path, "-") == 0)
        return true;
    int fd = replacement_open(&output->file, path);
    if (fd < 0)
        return error_cannot_write(error, path);
    /* For what a link leads to. A device or a pipe cannot be emptied. */
    output->stream = ftruncate(fd, 0) == 0 || errno == EINVAL ? fdopen(fd, "w") : NULL;
    if (output->stream)
        return true;
    error_cannot_write(error, path);
    close(fd);
    replacement_end(&output->file, true);
    return false;
}

bool output_close(OutputFile *output, Error *error)
{
    const char *path = output->file.path;
    /* A reader that has seen enough, as head does, is no failure. */
    bool ok = (fflush(output->stream) == 0 && !ferror(output->stream)) || errno == EPIPE;
    if (path)
        ok = fclose(output->stream) == 0 && ok;
    ok = ok && replacement_keep(&output->file);
    replacement_end(&output->file, !ok);
    return ok || error_cannot_write(error, path ? path : "standard output");
}
