#include "lab/files/scratch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lab/files/files.h"

static void remove_folder(const void *path)
{
    file_remove_tree(path);
}

Scratch *scratch_create(const char *parent, Error *error)
{
    Text path = {0};
    text_printf(&path, "%s/clrlens-XXXXXX", parent);
    if (!mkdtemp(path.data)) {
        error_set(error, "cannot make a folder in %s: %s; set TMPDIR to a folder with room", parent,
                  strerror(errno));
        text_free(&path);
        return NULL;
    }
    Scratch *scratch = xcalloc(1, sizeof *scratch);
    *scratch = (Scratch){path.data, cleanup_at_end(remove_folder, path.data)};
    return scratch;
}

void scratch_abandon(Scratch *scratch)
{
    cleanup_cancel(&scratch->removal);
    free(scratch->path);
    free(scratch);
}

void scratch_remove(Scratch *scratch)
{
    if (!scratch)
        return;
    file_remove_tree(scratch->path);
    scratch_abandon(scratch);
}
