#include "lab/harness/build_profile.h"

#include "loaders/clr/metadata/assemblies.h"
#include "loaders/load.h"
#include "model/pgo/embedded.h"

void build_profile_count(const char *folder, const char *profile, HarnessLaunch *launch)
{
    Error unused;
    Workspace *workspace = workspace_new();
    AssemblyStore *store = workspace->assemblies = assemblies_new_store(workspace->names);
    AssemblySet *set = store->open(store, &folder, 1, &unused);
    if (set && load_path(workspace, profile, &(LoadOptions){0}, &unused) &&
        workspace->inputs.count == 1 && workspace->inputs.items[0]->profile) {
        EmbeddedTotals totals = embedded_count(set, workspace->inputs.items[0]->profile);
        launch->profiled_methods = totals.with + totals.without;
        launch->compiled_with_profile = totals.with;
    }
    workspace_free(workspace);
}
