#include "lab/bundle/scratch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lab/files.h"
#include "lab/spawn.h"
#include "loaders/io/spool.h"

enum { INHERITED_DESCRIPTORS = 1024 };

/* Waits until the other end of the pipe closes, which even SIGKILL brings about. */
static _Noreturn void sweep(const char *path, int lifeline)
{
    setsid();
    for (int fd = 0; fd < INHERITED_DESCRIPTORS; fd++)
        if (fd != lifeline)
            close(fd);
    signal(SIGTERM, SIG_IGN);
    char byte = 0;
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
        continue;
    remove_tree(path);
    _exit(0);
}

Scratch *scratch_create(Error *error)
{
    const char *parent = temporary_folder();
    Text path = {0};
    text_printf(&path, "%s/clrlens-XXXXXX", parent);
    if (!mkdtemp(path.data)) {
        error_set(error, "cannot make a folder in %s: %s; set TMPDIR to a folder with room", parent,
                  strerror(errno));
        text_free(&path);
        return NULL;
    }
    Scratch *scratch = xcalloc(1, sizeof *scratch);
    *scratch = (Scratch){path.data, .sweeper = -1, .lifeline = -1};
    int ends[2];
    if (spawn_pipe(ends)) {
        scratch->sweeper = fork();
        if (scratch->sweeper == 0) {
            close(ends[1]);
            sweep(scratch->path, ends[0]);
        }
        close(ends[0]);
        scratch->lifeline = ends[1];
    }
    return scratch;
}

void scratch_remove(Scratch *scratch)
{
    remove_tree(scratch->path);
    if (scratch->sweeper > 0 && kill(scratch->sweeper, SIGKILL) == 0)
        spawn_reap(scratch->sweeper);
    if (scratch->lifeline >= 0)
        close(scratch->lifeline);
    free(scratch->path);
    free(scratch);
}
