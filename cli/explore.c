#include "cli/explore.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/loading.h"
#include "tui/explorer.h"

static const ExplorerKey *const keys[] = {
    NULL,
};

static Workspace *reload(void *context, const Progress *progress, Error *error)
{
    const Arguments *arguments = context;
    for (size_t i = 0; i < arguments->paths.count; i++) {
        struct stat status;
        const char *path = arguments->paths.items[i].path;
        if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))) {
            error_set(error, "%s: a pipe cannot be read again; save it to a file and open that",
                      path);
            return NULL;
        }
    }
    return load_arguments(arguments, true, progress, error);
}

bool explore(Workspace *workspace, Arguments *arguments, Error *error)
{
    ExplorerActions actions = {.reload = reload, .keys = keys, .context = arguments};
    return explorer_run(workspace, &arguments->query, &actions, error);
}
