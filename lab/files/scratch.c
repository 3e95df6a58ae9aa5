#include "lab/files/scratch.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "lab/files/files.h"
#include "lab/process/spawn.h"

static void remove_folder(const void *path)
{
    file_remove_tree(path);
}

Scratch *scratch_create(const char *parent, Error *error)
{
    /* The cleanup starts before the folder exists, and learns its name through shared memory. */
    char *path = spawn_shared_memory(PATH_MAX);
    snprintf(path, PATH_MAX, "%.4000s/clrlens-XXXXXX", parent);
    Scratch *scratch = xcalloc(1, sizeof *scratch);
    *scratch = (Scratch){path, cleanup_at_end(remove_folder, path)};
    if (mkdtemp(path))
        return scratch;
    error_set(error, "cannot make a folder in %s: %s; set TMPDIR to a folder with room", parent,
              strerror(errno));
    scratch_abandon(scratch);
    return NULL;
}

void scratch_abandon(Scratch *scratch)
{
    cleanup_cancel(&scratch->removal);
    munmap(scratch->path, PATH_MAX);
    free(scratch);
}

void scratch_remove(Scratch *scratch)
{
    if (!scratch)
        return;
    file_remove_tree(scratch->path);
    scratch_abandon(scratch);
}
