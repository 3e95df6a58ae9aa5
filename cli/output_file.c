#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>

#include "lab/files/files.h"

bool output_open(OutputFile *output, const char *path, bool is_private, Error *error)
{
    *output = (OutputFile){.stream = stdout};
    if (!path || strcmp(path, "-") == 0)
        return true;
    if (!new_file_open(&output->file, path,
                       (NewFileRules){.replaces = true, .is_private = is_private}, error))
        return false;
    output->stream = fdopen(fcntl(output->file.fd, F_DUPFD_CLOEXEC, 0), "w");
    if (output->stream)
        return true;
    file_write_error(error, path);
    new_file_close(&output->file);
    return false;
}

bool output_close(OutputFile *output, Error *error)
{
    const char *path = output->file.path;
    /* A reader that has seen enough, as head does, is no failure. */
    bool ok = (fflush(output->stream) == 0 && !ferror(output->stream)) || errno == EPIPE;
    if (!path)
        return ok || file_write_error(error, "standard output");
    ok = ((fclose(output->stream) == 0 && ok) || file_write_error(error, path)) &&
         new_file_keep(&output->file, error);
    new_file_close(&output->file);
    return ok;
}
