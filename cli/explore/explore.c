#include "cli/explore/explore.h"

#include "cli/explore/capture.h"
#include "cli/explore/cse.h"
#include "cli/explore/save.h"
#include "cli/loading.h"
#include "tui/control.h"

static const ExplorerKey *const keys[] = {
    &capture_key,      &save_key, &search_start_key, &search_pause_key, &search_stop_key,
    &search_queue_key, NULL,
};

static Workspace *reload(void *context, const Progress *progress, Error *error)
{
    const Arguments *arguments = context;
    for (size_t i = 0; i < arguments->paths.count; i++)
        if (!loading_check_readable_again(arguments->paths.items[i].path, error))
            return NULL;
    return loading_run(arguments, true, progress, error);
}

static void start(Explorer *explorer, void *context)
{
    explore_follow_searches(explorer);
    if (!((const Arguments *)context)->paths.count)
        capture_key.run(explorer, context);
}

bool explore(Workspace *workspace, Arguments *arguments, bool *went_back, Error *error)
{
    if (went_back)
        *went_back = false;
    ExplorerActions actions = {.reload = reload,
                               .reloaded = explore_follow_searches,
                               .keys = keys,
                               .start = start,
                               .context = arguments,
                               .went_back = went_back};
    return explorer_run(workspace, &arguments->query, &actions, error);
}
