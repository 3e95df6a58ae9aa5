#include "cli/output_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(OutputFile *output, Error *error)
{
    error_set(error, "%s: cannot write: %s; free some space, or send it elsewhere",
              output->path ? output->path : "standard output", strerror(errno));
    if (output->temporary.len)
        unlink(output->temporary.data);
    text_free(&output->temporary);
    return false;
}

bool output_open(OutputFile *output, const char *path, Error *error)
{
    *output = (OutputFile){.stream = stdout};
    if (!path || strcmp(path, "-") == 0)
        return true;
    output->path = path;
    struct stat status;
    /* A device, a pipe or a link must not be replaced by a file. */
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        text_printf(&output->temporary, "%s.%ld.tmp", path, (long)getpid());
    output->stream =
        output->temporary.len ? fopen(output->temporary.data, "wxe") : fopen(path, "we");
    if (!output->stream)
        text_clear(&output->temporary);
    return output->stream || fail(output, error);
}

bool output_close(OutputFile *output, Error *error)
{
    /* A reader that has seen enough, as head does, is no failure. */
    bool ok = (fflush(output->stream) == 0 && !ferror(output->stream)) || errno == EPIPE;
    if (output->path)
        ok = fclose(output->stream) == 0 && ok;
    if (!ok || (output->temporary.len && rename(output->temporary.data, output->path) != 0))
        return fail(output, error);
    text_free(&output->temporary);
    return true;
}
